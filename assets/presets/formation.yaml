# A small transformer on each clip's key-frame boxes.
model: formation

width: 32
layers: 4
heads: 4
# This many networks are trained from different seeds, and their probabilities averaged.
members: 4

epochs: 46
batch_size: 64
# Rates climb to these peaks over the first 30% of the steps, then fall along a cosine.
# Muon trains the hidden matrices (0 leaves them to AdamW too), and AdamW all the rest.
learning_rate: 0.003
muon_rate: 0.02
weight_decay: 0.1

# Show half of the clips mirrored. A label that has a side changes it.
mirror: true
# Predict each clip and its mirror image, and average the two.
mirror_at_test: true
# How strongly to zoom, shear and shift each scene, move its boxes and drop players; 0 is not at all.
jitter: 1.0

# The weights of two more things to learn: each player's action, and the labels of the clips
# before and after. Neither is ever an input.
action_weight: 2.0
neighbour_weight: 0.5
