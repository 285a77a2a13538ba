"""formation, DECOMPL's head and B8 in PyTorch. Each takes a batch, and gives logits by what they are for."""

from typing import Any

import torch
import torch.nn.functional as F
from clips import NONE, Batch
from pixels import corners
from torch import Tensor, nn

LABELS, PLAYS, ACTIONS = 8, 4, 9
Logits = dict[str, Tensor]


def two_layers(inputs: int, hidden: int, outputs: int, activation: type[nn.Module] = nn.ReLU) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), activation(), nn.Linear(hidden, outputs))


def attend(scores: Tensor, players: Tensor, real: Tensor) -> Tensor:
    weights = scores.squeeze(-1).float().masked_fill(~real, -1e9).softmax(-1) * real
    return (weights[:, None] @ players).squeeze(1)


class Layer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.attention_norm, self.mlp_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.query, self.key, self.value, self.output = (nn.Linear(width, width) for _ in range(4))
        self.mlp = two_layers(width, 2 * width, width)

    def forward(self, players: Tensor, bias: Tensor) -> Tensor:
        normed, linears = self.attention_norm(players), (self.query, self.key, self.value)
        query, key, value = (linear(normed).unflatten(-1, (bias.shape[1], -1)).transpose(1, 2) for linear in linears)
        players = players + self.output(
            F.scaled_dot_product_attention(query, key, value, bias).transpose(1, 2).flatten(2)
        )
        output: Tensor = players + self.mlp(self.mlp_norm(players))
        return output


class Formation(nn.Module):
    slots = 12
    slopes: Tensor

    def __init__(self, recipe: dict[str, Any], _features: int) -> None:
        super().__init__()
        width, heads = recipe["width"], recipe["heads"]
        self.embed, self.norm, self.pool = two_layers(11, width, width), nn.LayerNorm(width), nn.Linear(width, 1)
        self.layers = nn.ModuleList(Layer(width) for _ in range(recipe["layers"]))
        self.group, self.previous, self.next = (nn.Linear(width, LABELS) for _ in range(3))
        self.action = nn.Linear(width, ACTIONS)
        slopes = [0.0] + [-2 / 2 ** (heads - 1 - head) for head in range(1, heads)]
        self.register_buffer("slopes", torch.tensor(slopes).view(-1, 1, 1), persistent=False)

    def geometry(self, batch: Batch) -> Tensor:
        boxes, real, frame = batch["boxes"], batch["real"][..., None], batch["size"][:, None]
        count = real.sum(1, keepdim=True).clamp(min=1)

        def mean(values: Tensor) -> Tensor:
            return (values * real).sum(1, keepdim=True) / count

        feet = (boxes[..., :2] + boxes[..., 2:] * boxes.new_tensor([0.5, 1]) - frame / 2) / frame[..., 1:]
        sizes = boxes[..., 2:].clamp(min=1) / frame[..., 1:]
        height = mean(sizes[..., 1:])
        (x, y), (wide, tall) = ((feet - mean(feet)) / height).split(1, -1), (sizes / height).log().split(1, -1)
        rank = ((feet[..., :1] - feet[..., :1].mT).sign() * real.mT).sum(-1, keepdim=True) / count
        parts = [
            0.5 * x,
            1.5 * y,
            1.5 * (y - tall.exp() + 1),
            4 * (wide - mean(wide)),
            5 * tall,
            3 * (wide - tall + 0.75),
        ]
        parts += [
            1.7 * rank,
            2.5 * feet[..., :1],
            6 * feet[..., 1:],
            4 * (height.log() + 1.7),
            0.5 * (count - self.slots),
        ]
        return torch.cat([part.expand_as(x) for part in parts], -1).clamp(-20, 20) * real

    def forward(self, batch: Batch) -> Logits:
        geometry, real = self.geometry(batch), batch["real"]
        places = geometry[..., :2] * geometry.new_tensor([2, 2 / 1.5])
        bias = torch.cdist(places, places)[:, None] * self.slopes - 1e4 * ~real[:, None, None]
        players = self.embed(geometry)
        for layer in self.layers:
            players = layer(players, bias)
        players = self.norm(players)
        pooled = attend(self.pool(players), players, real)
        logits = {"group": self.group(pooled), "previous": self.previous(pooled), "next": self.next(pooled)}
        return {**logits, "actions": self.action(players), "answers": batch["actions"]}


class Pool(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attention = two_layers(128, 512, 1, nn.Tanh)

    def forward(self, players: Tensor, real: Tensor) -> Tensor:
        return attend(self.attention(players), players, real)


class TeamPool(nn.Module):
    def __init__(self, heads: int) -> None:
        super().__init__()
        self.msa, self.fc = nn.ModuleList(Pool() for _ in range(heads)), nn.Linear(128 * heads, 128)

    def forward(self, players: Tensor, real: Tensor) -> Tensor:
        pooled: Tensor = self.fc(torch.cat([head(players, real) for head in self.msa], 1))
        return pooled


class SpatialBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.fc = nn.Conv1d(1, 32, 4, 4), nn.Linear(384, 128)
        sizes = [(32, 64), (64, 128), (128, 128), (128, 128), (128, 128)]
        self.conv2, self.conv3, self.conv4, self.conv5, self.conv6 = (nn.Conv1d(*size, 3, padding=1) for size in sizes)

    def forward(self, rows: Tensor) -> Tensor:
        rows = F.max_pool1d(self.conv2(self.conv1(rows[:, None])), 2)
        rows = self.fc(self.conv6(F.max_pool1d(self.conv5(self.conv4(self.conv3(rows))), 2)).flatten(1))
        return rows


class Decompl(nn.Module):
    slots = 12

    def __init__(self, recipe: dict[str, Any], features: int) -> None:
        super().__init__()
        head = recipe["head"]
        self.grid, self.dropout = head["grid"], nn.Dropout(head["dropout"])
        self.fc_emb, self.fc_actions = nn.Linear(features, 128), nn.Linear(128, ACTIONS)
        self.left_attention, self.right_attention = TeamPool(head["heads"]), TeamPool(head["heads"])
        self.spatial_block, self.batchnorm, self.shared_attention = SpatialBlock(), nn.BatchNorm1d(self.slots), Pool()
        self.heads = {"group": ("", "activity"), "side": ("_side", "side"), "play": ("_team", "team")}
        for (suffix, fusion), classes in zip(self.heads.values(), [LABELS, 2, PLAYS], strict=True):
            self.add_module(f"fc_activities{suffix}", nn.Linear(256, classes))
            self.add_module(f"fc_activities{suffix}_spat", two_layers(128, 64, classes))
            self.register_parameter(f"{fusion}_fusion", nn.Parameter(torch.zeros(classes)))

    def line_up(self, boxes: Tensor, real: Tensor) -> tuple[Tensor, Tensor]:
        """From left to right. Padding repeats the player nearest the frame's edge, and does not count."""
        order = boxes[..., 0].masked_fill(~real, torch.inf).argsort(dim=1, stable=True)
        count, slot = real.sum(1, keepdim=True), torch.arange(self.slots, device=real.device)
        pads_left = boxes[..., 0].gather(1, order[:, :1]) < self.grid[1] - boxes[..., 2].gather(
            1, order.gather(1, count - 1)
        )
        rank = torch.where(pads_left, (slot - self.slots + count).clamp(min=0), slot.minimum(count - 1))
        return order.gather(1, rank), F.pad(rank.diff() > 0, (1, 0), value=True)

    def forward(self, batch: Batch) -> Logits:
        boxes = (
            corners(batch["boxes"])
            * batch["size"].new_tensor(self.grid[::-1] * 2)
            / batch["size"].repeat(1, 2)[:, None]
        )
        shown, real = self.line_up(boxes, batch["real"])
        boxes, features = (values.take_along_dim(shown[..., None], 1) for values in (boxes, batch["features"][:, 0]))
        players = self.dropout(self.fc_emb(features).relu())
        seen = torch.cat(
            [self.left_attention(players[:, :6], real[:, :6]), self.right_attention(players[:, 6:], real[:, 6:])], 1
        )
        gaps = (boxes[:, :, None] - boxes[:, None]).flatten(2)
        ranks = self.spatial_block((gaps / gaps.amax((1, 2), keepdim=True).clamp(min=1e-30)).flatten(0, 1))
        placed = self.shared_attention(self.batchnorm(ranks.unflatten(0, (-1, self.slots))), real)
        logits = {
            "actions": self.fc_actions(players),
            "answers": batch["actions"].gather(1, shown).masked_fill(~real, NONE),
        }
        for name, (suffix, fusion) in self.heads.items():
            of_seen, of_placed = (self.get_submodule(f"fc_activities{suffix}{branch}") for branch in ("", "_spat"))
            logits[name] = of_seen(seen) + of_placed(placed) * self.get_parameter(f"{fusion}_fusion")
        return logits


def mlp(widths: list[int], dropout: float) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs in zip(widths, widths[1:], strict=False):
        layers += [nn.Dropout(dropout), nn.Linear(inputs, outputs), nn.LayerNorm(outputs), nn.ReLU()]
    return nn.Sequential(*layers[:-2])


class Person(nn.Module):
    def __init__(self, features: int, width: int) -> None:
        super().__init__()
        self.dropout, self.project = nn.Dropout(0.3), nn.Linear(features, width)
        self.lstm1, self.action_head = nn.LSTM(features, width, batch_first=True), mlp([2 * width, width, ACTIONS], 0.3)

    def forward(self, features: Tensor) -> Tensor:
        tracks = self.dropout(features).transpose(1, 2).flatten(0, 1)
        return torch.cat([self.lstm1(tracks)[0], self.project(tracks)], 2).unflatten(0, (len(features), -1))


class B8(nn.Module):
    slots = 12

    def __init__(self, recipe: dict[str, Any], features: int) -> None:
        super().__init__()
        first, width, hidden = (recipe["sizes"][name] for name in ("lstm", "scene_lstm", "hidden"))
        frames = recipe["test_frames"][1] - recipe["test_frames"][0] + 1
        self.person, self.scene_project = Person(features, first), nn.Linear(8 * first, width)
        self.lstm2 = nn.LSTM(8 * first, width, batch_first=True)
        convolutions = [nn.Conv1d(width, width // 2, 2 * frames), nn.BatchNorm1d(width // 2), nn.ReLU()]
        self.conv_projection = nn.Sequential(
            *convolutions, nn.Conv1d(width // 2, width // 4, 1), nn.BatchNorm1d(width // 4)
        )
        self.classifier = mlp([width // 4, hidden, hidden // 2, LABELS], 0.2)
        self.goal = "group"

    def forward(self, batch: Batch) -> Logits:
        states, real = self.person(batch["features"]), batch["real"]
        if self.goal == "actions":
            return {"actions": self.person.action_head(states[:, :, -1]), "answers": batch["actions"]}
        centres = (batch["boxes"][..., 0] + batch["boxes"][..., 2] / 2).masked_fill(~real, torch.inf)
        is_right = centres.argsort(dim=1, stable=True).argsort(1) >= real.sum(1, keepdim=True) // 2
        pools = []
        for team in (real & ~is_right, real & is_right):
            inside = team[..., None, None]
            pools += [states.masked_fill(~inside, -1e9).max(1).values, (states * inside).sum(1) / inside.sum(1)]
        pooled = torch.cat(pools, 2)
        stacked = torch.cat([self.lstm2(pooled)[0], self.scene_project(pooled)], 1)
        return {"group": self.classifier(self.conv_projection(stacked.mT).flatten(1))}


MODELS: dict[str, type[Formation | Decompl | B8]] = {"formation": Formation, "decompl": Decompl, "b8": B8}
