# DECOMPL's coordinate branch alone, on each clip's key-frame boxes.
model: decompl-coords

# This many networks are trained from different seeds, and their probabilities averaged.
members: 1

epochs: 40
batch_size: 64
# AdamW. The rate climbs to this peak over the first 30% of the steps, then falls along a cosine.
learning_rate: 0.001
weight_decay: 0.05

# Show half of the clips mirrored. A label that has a side changes it.
mirror: true
# Predict each clip and its mirror image, and average the two.
mirror_at_test: false
# How strongly to zoom, shear and shift each scene, move its boxes and drop players; 0 is not at all.
jitter: 0.0
