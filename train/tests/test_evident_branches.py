import pytest
import torch

from dentinel_train.evident import branches, scores, supervision
from dentinel_train.evident.data import POSITIONS, State
from dentinel_train.evident.profiles import PROFILES
from dentinel_train.evident.scores import Contest, Counts

EVERY_STATE = torch.tensor([[state] * 3 for state in State])


@pytest.mark.parametrize(
    ("policy", "implant", "caries"),
    [("explicit", [0, 0], [0, 0]), ("hard", [1, 1], [1, 1]), ("pu-weak", [0.8, 0.5], [0.2, 0.1])],
)
def test_policies_weigh_only_a_tooth_s_non_mentions(policy, implant, caries):
    weights = supervision.reliability(EVERY_STATE, ["implant", "caries", "atrophy_severe"], policy)
    expected = [[0, 1, 1, *implant], [0, 1, 1, *caries], [0, 1, 1, 0, 0]]
    torch.testing.assert_close(weights.T, torch.tensor(expected, dtype=torch.float32))


def test_sampling_keeps_every_positive_and_bounds_the_negatives():
    torch.manual_seed(0)
    states = torch.full((200, 3), State.SILENT)
    states[:11, :2], states[100:, 0], states[14:, 1] = State.POSITIVE, State.UNKNOWN, State.UNKNOWN
    weights = supervision.reliability(states, ["crown", "implant", "caries"], "pu-weak")
    epochs = torch.stack([supervision.sample(states, weights) for _ in range(100)])
    assert epochs[:, :11, :2].all() and not epochs[:, weights == 0].any()
    ratios = epochs[:, 11:, 0].sum(1) / 11
    assert 0.5 <= ratios.min() < 0.7 and 1.8 < ratios.max() < 2
    assert epochs[:, 11:100, 0].any(0).all(), "each epoch draws anew"
    assert epochs[:, 11:14, 1].all(), "too few negatives are all kept"


def tooth(fusion="gated", metal=True):
    torch.manual_seed(0)
    inputs = [torch.randint(256, (2, 1, 3, 16, 16, 16)).float(), torch.randn(2, 41, 6), torch.tensor([3.0, 20.0])]
    return branches.build("tooth", PROFILES["small"], 11, 6, fusion, metal).eval(), inputs


def test_missing_conditions_the_attributes_and_learns_nothing_from_them():
    network, inputs = tooth()
    before = network(*inputs)[:, 1:]
    before.sum().backward()
    assert not network.missing.weight.grad.any() and network.if_missing[0].weight.grad.any()
    network.missing.bias.data += 3
    assert not torch.allclose(network(*inputs)[:, 1:], before)


@pytest.mark.parametrize(
    ("fusion", "metal", "heeded"),
    [
        ("gated", True, {"grey", "metal", "masks", "token"}),
        ("gated", False, {"grey", "masks", "token"}),
        ("concat", True, {"grey", "metal", "masks", "token"}),
        ("visual", True, {"token"}),
        ("scratch", True, {"grey", "metal", "masks"}),
    ],
)
def test_each_variant_heeds_its_own_inputs(fusion, metal, heeded):
    def answer(changed):
        network, (view, tokens, position) = tooth(fusion, metal)
        parts = dict(zip(("grey", "metal", "masks"), view[0, 0], strict=True))
        (parts | {"token": tokens[0, 3], "another token": tokens[0, 4], None: torch.ones(1)})[changed].zero_()
        return network(view, tokens, position)

    parts = ("grey", "metal", "masks", "token", "another token")
    assert {part for part in parts if not torch.equal(answer(part), answer(None))} == heeded


def test_the_gate_mixes_appearance_and_context():
    fusion = branches.Fusion("gated", torch.nn.Identity(), 6, 10, 4)
    r, token = torch.randn(1, 4), torch.randn(1, 6)
    fusion.join.weight.data.zero_()
    fusion.join.bias.data = torch.tensor([-99.0, 99, 0, 0])
    c = fusion.context(token)
    expected = torch.cat([r[:, :1], c[:, 1:2], (r + c)[:, 2:] / 2], 1)
    torch.testing.assert_close(fusion(r, token, torch.tensor([7])), expected)


def test_the_ten_regions():
    regions = {
        region: [p for p, r in zip(POSITIONS, branches.REGIONS, strict=True) if r == region] for region in range(10)
    }
    assert [(teeth[0], teeth[-1]) for teeth in regions.values()] == [
        *((18, 16), (15, 14), (13, 23), (24, 25), (26, 28)),
        *((48, 46), (45, 44), (43, 33), (34, 35), (36, 38)),
    ]


def test_thresholds_and_set_scores():
    states = torch.tensor([[State.POSITIVE], [State.POSITIVE], [State.SILENT], [State.UNKNOWN]])
    chances = torch.tensor([[0.9], [0.31], [0.21], [0.95]])
    assert scores.tune(chances, states).item() == pytest.approx(0.26)
    rare = torch.tensor([[State.POSITIVE]] + [[State.SILENT]] * 50)
    assert scores.tune(torch.full((51, 1), 0.5), rare).item() > 0.5
    # The first case has precision 1 and recall 1/2; the second has no true label, and counts as 0 and 0.
    assert scores.set_scores(chances > 0.5, states, torch.tensor([0, 0, 1, 1])) == pytest.approx((1 / 2, 1 / 4, 1 / 3))


@pytest.mark.parametrize(
    ("label", "network", "won"),
    [
        ("crown", Counts(16, 20, 20), True),
        ("crown", Counts(15, 20, 20), False),
        ("crown", Counts(10, 10, 20), False),
        ("missing", Counts(20, 20, 20), False),
    ],
)
def test_a_branch_must_be_precise_and_better(label, network, won):
    assert Contest(label, 0.5, Counts(10, 10, 20), network).won == won
