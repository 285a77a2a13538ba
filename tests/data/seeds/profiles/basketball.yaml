name: basketball
classes: [three-pointer, layup, { id: free-throw, name: Free throw }, steal]
actions: [standing, setting, shooting]
idle_actions: [standing]
splits: { train: [1], val: [], test: [4] }
frames: { per_second: 30, reach: 10, size: [1920, 1080] }
