"""`policy.json`: the rule that production is to follow, with the evidence for it."""

from typing import Any

from noworse.records.results import Findings

POLICY_FORMAT = 1


def policy_of(findings: Findings) -> dict[str, Any] | None:
    """For each arm, the threshold that was proved, or else the given one."""
    arms = {}
    for arm in findings.arms:
        if (acting := arm.acting) is None:
            continue
        proof = acting.certificate
        if proof and proof.threshold is not None:
            evidence = proof.threshold, proof.cases, proof.handled, proof.right
        elif acting.threshold is not None:
            own = next(policy for policy in acting.policies if policy.name == "threshold").slices[0]
            proof, evidence = None, (acting.threshold, own.n, own.handled, own.right)
        else:
            continue
        arms[arm.name] = {
            **dict(zip(("threshold", "cases", "handled", "right"), evidence, strict=True)),
            "certified_accuracy": proof and proof.required_accuracy,
            "level": proof and proof.level,
            "cluster": findings.gate["cluster"],
            "missing": acting.missing,
            "models": arm.usage.models,
        }
    return {"format": POLICY_FORMAT, "arms": arms} if arms else None
