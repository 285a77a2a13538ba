# The Collective Activity dataset (Choi, Shahid and Savarese, 2009), with crossing
# and walking merged, and the split that DECOMPL uses. volleyball.yaml explains the fields.
name: collective

# seq08/annotations.txt and seq08/frame0011.jpg
files:
  video: { prefix: seq, digits: 2 }
  frame: { prefix: frame, digits: 4 }
  folder_per_clip: false
  # A line is one person: frame x y width height code pose. These are the codes from 1.
  # A clip's label is that of its commonest code that has one.
  person_codes:
    - { action: none }
    - { action: moving, label: moving } # crossing
    - { action: waiting, label: waiting }
    - { action: queueing, label: queueing }
    - { action: moving, label: moving } # walking
    - { action: talking, label: talking }

classes:
  - { id: moving, name: Moving, play: moving }
  - { id: waiting, name: Waiting, play: waiting }
  - { id: queueing, name: Queueing, play: queueing }
  - { id: talking, name: Talking, play: talking }

# A scene means the same in a mirror, so training may show it in one.
symmetric: true

actions: [none, moving, waiting, queueing, talking]
idle_actions: [none]

decompl:
  preset: decompl-collective
  classes: [moving, waiting, queueing, talking]

splits:
  train: [1, 2, 3, 4, 12, 13, 14, 17, 18, 19, 20, 21, 22, 23, 24, 26, 27, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44]
  val: []
  test: [5, 6, 7, 8, 9, 10, 11, 15, 16, 25, 28, 29]

frames:
  per_second: 25
  reach: 9
  # A clip is its annotated frame and those after it, all with the same boxes.
  holds_key_frame: true
  size: [720, 480]

# An activity goes on for many clips, so a label that flickers is suspect.
# These numbers are estimates, and have not been fitted to corrected labels.
rally:
  name: Scene
  touch_gap: 10
  rally_gap: 100
  moments:
    - { name: moving, play: moving, ends: 2, opens: 45, opens_after_point: 45 }
    - { name: waiting, play: waiting, ends: 2, opens: 20, opens_after_point: 20 }
    - { name: queueing, play: queueing, ends: 2, opens: 20, opens_after_point: 20 }
    - { name: talking, play: talking, ends: 2, opens: 15, opens_after_point: 15 }
  links:
    - { from: moving, by: own, to: moving, timing: [95, 10, 2] }
    - { from: waiting, by: own, to: waiting, timing: [95, 10, 2] }
    - { from: queueing, by: own, to: queueing, timing: [95, 10, 2] }
    - { from: talking, by: own, to: talking, timing: [95, 10, 2] }
  any_link: [1, 10, 2]

cues:
  slips_without_poses: { play: 0.01, side: 0, other: 0, strength: 20 }

rules:
  - id: majority
    name: Majority
    says: The label names what most of the people are doing.
  - id: camera-change
    name: Camera change
    says: A clip whose camera angle changes is excluded.
  - id: other
    name: Other
    says: Any other slip. Add a note that says what it was.

inference:
  - { rule: camera-change, excludes: true }
  - { rule: majority }
