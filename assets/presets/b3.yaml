# B3: a ResNet learns each player's action, and the pool of its features gives the label.
model: b3

backbone:
  # resnet18, resnet50 or resnet101.
  name: resnet50
  # imagenet, random, a Hugging Face repository (owner/name), or a safetensors or PyTorch file.
  weights: imagenet
  # How many of its five stages are used.
  stages: 5
  # Each player's crop is stretched to this height and width.
  input: [224, 224]

sizes:
  # max, mean, or concat for both.
  pool: concat
  hidden: 512

# First and last, from the key frame.
test_frames: [0, 0]
# tracks, or detections.
boxes: tracks

# A stage learns the `goal` (actions or group) at these `rates`, by group of layers; `head` is all but
# the backbone, the longest name that fits counts, and layers with no rate are frozen. Its `schedule` is
# constant, cosine or one-cycle, and `rate_steps: [[30, 0.5]]` would halve the rates from epoch 30 on.
# It stops after `patience` epochs with no gain on validation, and keeps best-f1, best-accuracy or last.
stages:
  - name: a
    goal: actions
    epochs: 50
    rates: { backbone: 0.0001, fc: 0.0001 }
    patience: 10
    keep: best-f1
    micro_batch: 4
  - name: b
    goal: group
    epochs: 50
    rates: { classifier: 0.001 }
    schedule: cosine
    patience: 10
    keep: best-f1

batch_size: 16
# A step is split into passes of this many clips, to fit in memory.
micro_batch: 16
# adamw, or sgd with Nesterov momentum.
optimiser: adamw
weight_decay: 0.0005
label_smoothing: 0.01
# Weigh each class by the inverse of its count.
balance_classes: true
# Of brightness, contrast and saturation, and of hue. Cached features have none.
colour_jitter: [0.3, 0.05]
