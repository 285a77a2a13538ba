# DECOMPL for a laptop: the head alone, on most of a frozen ResNet-18, and on key frames only.
# These settings replace those of the preset `decompl`, which explains them.
backbone:
  name: resnet18
  frozen: true
  stages: 4

train_frames: [0, 0]
test_frames: [0, 0]

epochs: 40
batch_size: 32
micro_batch: 32
learning_rate: 0.002
weight_decay: 0.05
rate_steps: []
