# The paper's settings for Collective Activity, which are the defaults on that dataset.
# They replace those of the preset `decompl`, which explains them.
head:
  branches: visual
  grid: [57, 87]

train_frames: [0, 0]
test_frames: [0, 9]

learning_rate: 0.00001
action_class_weights: {}
