# DECOMPL end to end, with the paper's schedule. It needs frames, and a GPU to finish in hours.
model: decompl

backbone:
  # vgg16, resnet18, resnet50 or resnet101.
  name: vgg16
  # imagenet, random, a Hugging Face repository (owner/name), a run's folder, or a safetensors
  # or PyTorch file. With the last three, the weights decide the kind of backbone, not `name`.
  weights: imagenet
  # A frozen backbone looks at each frame once, and only the head is trained, on cached features.
  frozen: false
  # How many of its five stages are used. Each halves the map of features.
  stages: 5
  # Frames are stretched to this height and width.
  input: [360, 640]

head:
  # both, visual or coordinates.
  branches: both
  # softmax (the paper's attention), max or mean.
  pooling: softmax
  # Attention heads for each team.
  heads: 2
  dropout: 0.3
  # Boxes are measured and pooled on a grid of this many rows and columns.
  grid: [22, 40]

# First and last, from the key frame. Training draws one frame of a clip; testing averages them all.
train_frames: [-5, 4]
test_frames: [-5, 4]

epochs: 120
batch_size: 16
# A step is split into passes of this many clips, to fit in memory.
micro_batch: 4
# adamw, which without decay is Adam; or sgd, with Nesterov momentum.
optimiser: adamw
learning_rate: 0.0001
weight_decay: 0.0
# From each of these epochs on, the rate is this share of `learning_rate`.
# With none, it climbs over the first 30% of the steps and then falls along a cosine.
rate_steps: [[30, 0.5], [60, 0.2], [90, 0.1]]

# Show half of the clips mirrored. A label that has a side changes it.
mirror: true
# Predict each clip and its mirror image, and average the two.
mirror_at_test: false

# The weight in the loss of the side and of the play, and that of the players' actions.
auxiliary_weight: 1.0
action_weight: 1.0
# An action that is not named has the weight 1.
action_class_weights: { falling: 2, jumping: 3, setting: 2, spiking: 2, standing: 0.2 }
