# The Volleyball dataset (Ibrahim et al., CVPR 2016), with the relabeling rules
# of DECOMPL (Demirel and Ozkan, arXiv:2303.06439).
name: volleyball

# A video's folder and a frame's file are named by their numbers, after an optional
# `prefix` and padded to `digits`: here 10/annotations.txt and 10/20525/20505.jpg.
files: { folder_per_clip: true }

# `id` is the dataset's own spelling. The order gives the keys 1 to 8.
# Two classes with the same play are each other's mirror image.
classes:
  - { id: l-pass, name: Left pass, side: left, play: pass }
  - { id: l_set, name: Left set, side: left, play: set }
  - { id: l-spike, name: Left spike, side: left, play: spike }
  - { id: l_winpoint, name: Left win point, side: left, play: win point }
  - { id: r-pass, name: Right pass, side: right, play: pass }
  - { id: r_set, name: Right set, side: right, play: set }
  - { id: r_spike, name: Right spike, side: right, play: spike }
  - { id: r_winpoint, name: Right win point, side: right, play: win point }

actions: [blocking, digging, falling, jumping, moving, setting, spiking, standing, waiting]
# Too common to be worth a caption on every box.
idle_actions: [standing]
team_size: 6

# The order of the group outputs in DECOMPL's own checkpoints.
decompl:
  classes: [r_set, r_spike, r-pass, r_winpoint, l_set, l-spike, l-pass, l_winpoint]
# And in those of the baselines.
baseline_classes: [l-pass, r-pass, l-spike, r_spike, l_set, r_set, l_winpoint, r_winpoint]

splits:
  train: [1, 3, 6, 7, 10, 13, 15, 16, 18, 22, 23, 31, 32, 36, 38, 39, 40, 41, 42, 48, 50, 52, 53, 54]
  val: [0, 2, 8, 12, 17, 19, 24, 26, 27, 28, 30, 33, 46, 49, 51]
  test: [4, 5, 9, 11, 14, 20, 21, 25, 29, 34, 35, 37, 43, 44, 45, 47]

frames:
  per_second: 25
  # A clip runs this many frames either side of its key frame.
  reach: 20
  # Sizes are used only for videos whose frames are absent.
  size: [1280, 720]
  other_sizes:
    - { size: [1920, 1080], videos: [2, 37, 38, 39, 40, 41, 44, 45] }

rally:
  name: Rally
  # Clips at most this many frames apart are usually consecutive touches.
  touch_gap: 60
  # Clips further apart than this belong to different rallies.
  rally_gap: 200
  # Plays that end a rally, and in which nobody touches the ball.
  points: [win point]

  # The grammar. Its numbers, and those of the poses below, are rounded statistics
  # of 37 of DECOMPL's corrected videos, none of them in the test split.
  #
  # Each side has these moments. `ends` weighs being a rally's last clip against
  # the moment's links. `opens` is the percentage of rallies whose first clip it is.
  moments:
    - { name: first, play: pass, ends: 4, opens: 35, opens_after_point: 8 } # a side's first touch
    - { name: again, play: pass, ends: 4, opens: 0.1, opens_after_point: 0.1 } # a later pass
    - { name: set, play: set, ends: 6, opens: 5, opens_after_point: 2 }
    - { name: spike, play: spike, ends: 17, opens: 1, opens_after_point: 0.4 }
    - { name: block, play: spike, ends: 10, opens: 0.1, opens_after_point: 0.1 } # the same spike, at the block
    - { name: win, play: win point, ends: 100, opens: 9, opens_after_point: 40 }
  # `timing` is how often (percent), the median gap (frames), and how narrowly gaps
  # gather around it (the shape of a log-logistic distribution).
  links:
    - { from: first, by: own, to: set, timing: [73, 38, 7] }
    - { from: first, by: own, to: again, timing: [11, 30, 4] }
    - { from: first, by: own, to: spike, timing: [5, 45, 4] }
    - { from: first, by: opponent, to: first, timing: [4, 42, 4] }
    - { from: first, by: opponent, to: win, timing: [1, 50, 4] }
    - { from: first, by: opponent, to: spike, timing: [1, 45, 4] }
    - { from: again, by: opponent, to: first, timing: [33, 38, 5] }
    - { from: again, by: own, to: spike, timing: [31, 45, 7] }
    - { from: again, by: own, to: again, timing: [17, 33, 4] }
    - { from: again, by: own, to: set, timing: [12, 36, 6] }
    - { from: set, by: own, to: spike, timing: [85, 28, 4] }
    - { from: set, by: opponent, to: first, timing: [4, 38, 3] }
    - { from: set, by: own, to: again, timing: [2, 40, 5] }
    - { from: set, by: own, to: set, timing: [1, 25, 2] }
    - { from: set, by: own, to: win, timing: [1, 70, 7] }
    - { from: spike, by: opponent, to: first, timing: [57, 18, 5] }
    - { from: spike, by: own, to: first, timing: [10, 22, 4] }
    - { from: spike, by: own, to: block, timing: [8, 6, 4] }
    - { from: spike, by: opponent, to: set, timing: [3, 50, 4] }
    - { from: spike, by: own, to: win, timing: [3, 55, 6] }
    - { from: spike, by: opponent, to: win, timing: [1, 55, 5] }
    - { from: block, by: own, to: first, timing: [44, 16, 4] }
    - { from: block, by: opponent, to: first, timing: [35, 18, 4] }
  any_link: [0.2, 50, 2]
  gap_bands: [12, 17, 22, 27, 32, 37, 42, 52, 62, 82]

cues:
  # The first of these actions that a player has makes that player the main one.
  # `zones` is the percentage of a play's clips with that pose in each quarter of the
  # court, from the back of the side that plays to the back of the other.
  poses:
    - action: spiking
      looks_like: spike
      zones: { pass: [0.1, 0.4, 0.2, 0.1], set: [0.2, 1, 0.3, 0.1], spike: [6, 82, 3, 0.1], win point: [0.1, 0.1, 0.1, 0.1] }
    - action: setting
      looks_like: set
      zones: { pass: [8, 3, 0.2, 0.1], set: [18, 64, 2, 0.1], spike: [1, 3, 0.2, 0.1], win point: [0.1, 0.1, 0.1, 0.3] }
    - action: digging
      looks_like: pass
      zones: { pass: [52, 15, 1, 0.2], set: [6, 7, 0.6, 0.1], spike: [0.2, 0.5, 0.2, 2], win point: [0.1, 0.1, 0.1, 0.5] }
  no_pose: { looks_like: pass, share: { pass: 20, set: 1, spike: 3, win point: 98 } }
  # In player heights from the median player.
  zone_edges: [-1.5, 0, 1.5]

  # The chance of each wrong label: another touch, the other side, or anything else.
  # They are refitted to each dataset, where they count for `strength` clips.
  slips: { play: 0.003, side: 0.005, other: 0.0005, strength: 200 }
  slips_without_poses: { play: 0.03, side: 0.005, other: 0.001, strength: 20 }

  # Percentages of a play's clips. These are cautious estimates from the rules of
  # the game, and have not been fitted to real ball positions.
  ball:
    touched: { pass: 85, set: 85, spike: 85, win point: 10 }
    by_other_side: 8
    from_opponent: { pass: 75, set: 20, spike: 20, win point: 50 }
    from_teammate: { pass: 25, set: 80, spike: 80, win point: 50 }
    stays: { pass: 78, set: 90, spike: 20, win point: 33 }
    lofted: { pass: 14, set: 5, spike: 20, win point: 33 }
    driven: { pass: 8, set: 5, spike: 60, win point: 33 }

rules:
  - id: first-touch
    name: First touch
    says: The first touch after the opponent's last touch is a pass, whatever the pose.
  - id: defensive-return
    name: Defensive return
    says: A ball sent back over the net defensively is a pass.
  - id: feeds-spiker
    name: Feeds the spiker
    says: Forwarding the ball to the player who will spike is a set, even underhand.
  - id: attack
    name: Attack
    says: Sending the ball over from a comfortable attacking position is a spike.
  - id: side
    name: Side
    says: The label names the side that plays the ball, or wins the point.
  - id: camera-change
    name: Camera change
    says: A clip whose camera angle changes is excluded.
  - id: other
    name: Other
    says: Any other slip. Add a note that says what it was.

# Which rule explains a change: the first line that fits. A condition that is
# left out always holds. `after` asks whose touch the clip before
# is (own or opponent), and `after_play` what it was.
inference:
  - { rule: camera-change, excludes: true }
  - { rule: side, flips_side: true }
  - { rule: first-touch, from: [set, spike], to: [pass], after: opponent }
  - { rule: defensive-return, from: [spike], to: [pass] }
  - { rule: defensive-return, from: [set], to: [pass], after: own, after_play: [pass, set] }
  - { rule: first-touch, from: [set], to: [pass] }
  - { rule: feeds-spiker, from: [pass, spike], to: [set] }
  - { rule: attack, from: [pass, set], to: [spike] }
  - { rule: other }
