"""The explanation of a submission."""

from exprlang._authoring.explain import explain_submission
