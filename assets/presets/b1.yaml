# B1: a ResNet that classifies the key frame.
model: b1

backbone:
  # resnet18, resnet50 or resnet101.
  name: resnet50
  # imagenet, random, a Hugging Face repository (owner/name), or a safetensors or PyTorch file.
  weights: imagenet
  # How many of its five stages are used.
  stages: 5
  # The frame is stretched to this height and width.
  input: [224, 224]

# First and last, from the key frame.
test_frames: [0, 0]

# A stage learns the `goal` (actions or group) at these `rates`, by group of layers; `head` is all but
# the backbone, the longest name that fits counts, and layers with no rate are frozen. Its `schedule` is
# constant, cosine or one-cycle, and `rate_steps: [[30, 0.5]]` would halve the rates from epoch 30 on.
# It stops after `patience` epochs with no gain on validation, and keeps best-f1, best-accuracy or last.
stages:
  - name: probe
    goal: group
    epochs: 10
    rates: { head: 0.001 }
    keep: last
  - name: fine-tune
    goal: group
    epochs: 100
    rates: { backbone.layer3: 0.0001, backbone.layer4: 0.0001, head: 0.0003 }
    schedule: cosine
    patience: 25
    keep: best-f1

batch_size: 16
# A step is split into passes of this many clips, to fit in memory.
micro_batch: 16
# adamw, or sgd with Nesterov momentum.
optimiser: adamw
weight_decay: 0.0001
label_smoothing: 0.01
# Weigh each class by the inverse of its count.
balance_classes: false
# Of brightness, contrast and saturation, and of hue. Cached features have none.
colour_jitter: [0.3, 0.05]
