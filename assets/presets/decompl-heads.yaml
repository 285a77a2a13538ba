# DECOMPL's head alone, on the cached features of a frozen backbone.
# These settings replace those of the preset `decompl`, which explains them.
backbone:
  frozen: true

epochs: 40
batch_size: 32
micro_batch: 32
learning_rate: 0.002
weight_decay: 0.05
rate_steps: []
