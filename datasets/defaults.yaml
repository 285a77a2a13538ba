# What a dataset's own profile.yaml has, where it says nothing else. It must give a name and classes.
files: { folder_per_clip: true }
actions: [none]
idle_actions: []
splits: { train: [], val: [], test: [] }
frames: { per_second: 25, reach: 20, size: [1280, 720] }
decompl: { classes: [] }

# With no moments and no links, a clip says nothing about the next.
rally: { name: Sequence, touch_gap: 60, rally_gap: 200, moments: [], links: [], any_link: [1, 50, 2] }

cues:
  slips: { play: 0.003, side: 0.005, other: 0.0005, strength: 200 }
  slips_without_poses: { play: 0.01, side: 0.005, other: 0.001, strength: 20 }
  ball: { by_other_side: 8 }

rules:
  - { id: wrong-label, name: Wrong label, says: The label does not name what happens in the clip. }
  - { id: unusable, name: Unusable, says: A clip in which the activity cannot be seen is excluded. }
inference: []
