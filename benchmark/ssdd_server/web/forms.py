"""The forms for an entry, a team, a token and deleting an account."""

from collections.abc import Collection, Iterable
from typing import Any

from django import forms
from django.utils.safestring import mark_safe

from ssdd_eval.options import with_labels
from ssdd_eval.reading.conventions import ANGLES, BOX_FORMATS
from ssdd_eval.tasks import Task

from ..forms import ChangesOnly, PlainText
from ..models import DETAIL_FIELDS, Accepts, Board, Submission, Team, Token
from ..services import model_status
from ..services.runs import FLAGS
from .boards import task_of, tasks_in_words

READING_FIELDS = ("box_format", "angle", "id_map", "threshold")
READING_WORDS = {
    "xywh": "left, top, width, height",
    "xyxy": "left, top, right, bottom",
    "cxcywh": "centre x, centre y, width, height",
    "rad-cw": "radians, clockwise",
    "rad-ccw": "radians, counter-clockwise",
    "deg-cw": "degrees, clockwise",
    "deg-ccw": "degrees, counter-clockwise",
}
MODEL_HELP = mark_safe(
    'The server runs a model, and marks it verified. See <a href="#models">the limits</a>.'
)
# After Back, a browser would fill in the last file's options, inside a closed fold.
NOT_RESTORED = forms.Select({"autocomplete": "off"})


def reading_choices(options: Iterable[str]) -> list[tuple[str, str]]:
    return [
        ("", "As the file’s format has it"),
        *((name, f"{name}: {READING_WORDS[name]}") for name in options),
    ]


def _threshold_help(tasks: Collection[Task]) -> str:
    sentences = []
    if counted := [task for task in tasks if task.default_threshold is None]:
        sentences.append(
            f"For {tasks_in_words(counted)}, it sets only where precision, recall and errors are counted. "
            "The default is the score with the best F1."
        )
    sentences += [
        f"For {task.shapes}, predictions below this score are left out, if the file has scores. "
        f"The default is {task.default_threshold}."
        for task in tasks
        if task not in counted
    ]
    return " ".join(sentences)


class LinkField(forms.URLField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(assume_scheme="https", **kwargs)


class DetailsForm(ChangesOnly):
    class Meta:
        model = Submission
        fields = DETAIL_FIELDS
        field_classes = {"paper_url": LinkField, "code_url": LinkField}
        labels = {
            "pretrained": "Pretrained weights",
            "extra_data": "Extra training data",
            "parameters": "Parameters (millions, self-reported)",
            "gflops": "GFLOPs (self-reported)",
            "fps": "FPS (self-reported)",
            "hardware": "Hardware for the FPS",
        }
        help_texts = {
            "method": "Your public runs of one name, such as seeds, are averaged in one row on the board. "
            "Give each variant a name of its own."
        }
        widgets = {
            "description": forms.Textarea({"rows": 3}),
            # The site checks these. A browser's own check blocks the form unseen while Details is folded.
            **dict.fromkeys(["paper_url", "code_url"], forms.TextInput({"inputmode": "url"})),
            **dict.fromkeys(["parameters", "gflops", "fps"], forms.TextInput({"inputmode": "decimal"})),
            **{
                flag: forms.Select(choices=[("", "Not stated"), (True, "Yes"), (False, "No")])
                for flag in FLAGS
            },
        }

    def details(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in DETAIL_FIELDS}

    def short_details(self) -> list[forms.BoundField]:
        return [self[name] for name in DETAIL_FIELDS if name not in ("method", "description")]

    def has_details(self) -> bool:
        return any(name in self.changed_data for name in DETAIL_FIELDS if name != "method")


class SubmitForm(DetailsForm):
    file = forms.FileField(label="Prediction file")
    public = forms.BooleanField(
        label="Show it on the leaderboard",
        required=False,
        help_text="Otherwise only you and the site’s staff can see it. You can publish it later.",
    )
    box_format = forms.ChoiceField(choices=reading_choices(BOX_FORMATS), required=False, widget=NOT_RESTORED)
    angle = forms.ChoiceField(choices=reading_choices(ANGLES), required=False, widget=NOT_RESTORED)
    id_map = forms.FileField(
        label="Id map",
        required=False,
        help_text="If you renumbered or resized the images: the COCO annotation JSON you tested with.",
    )

    threshold = forms.FloatField(
        label="Score threshold",
        required=False,
        widget=forms.TextInput({"inputmode": "decimal", "autocomplete": "off"}),
    )

    def __init__(self, boards: list[Board], *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.tasks = {board.task: task_of(board) for board in boards}
        self.fields["task"] = forms.ChoiceField(choices=[(name, name) for name in self.tasks])
        challenge = boards[0].dataset.challenge
        self.why_no_models = model_status.why_no_models(boards[0])
        self.takes_only_models = challenge is not None and challenge.accepts == Accepts.MODELS
        if self.takes_only_models:
            self.fields["file"].label = "ONNX model"
        elif not self.why_no_models:
            self.fields["file"].label = "Prediction file or ONNX model"
            self.fields["file"].help_text = MODEL_HELP
        if challenge:
            self.fields["method"].help_text = "A name by which your team will know this entry."
        self.fields["threshold"].help_text = _threshold_help(self.tasks.values())

    def with_own_labels(self, error: Exception) -> str:
        """A refusal, with the options named as this form labels them."""
        return with_labels(str(error), {field.name: str(field.label) for field in self})

    def has_reading_options(self) -> bool:
        return any(name in self.changed_data for name in READING_FIELDS)


class TeamForm(ChangesOnly):
    class Meta:
        model = Team
        fields = ("name",)
        labels = {"name": "Team name"}
        help_texts = {"name": "The boards show it."}


class InvitationForm(PlainText, forms.Form):
    username = forms.CharField(
        label="Invite by username",
        max_length=150,
        help_text="They need an account on this site.",
        widget=forms.TextInput({"autocomplete": "off", "autocapitalize": "none"}),
    )


class TokenForm(PlainText, forms.ModelForm):
    class Meta:
        model = Token
        fields = ("name",)
        help_texts = {"name": "Where you will use it, such as “lab server”."}


class DeleteAccountForm(forms.Form):
    username = forms.CharField(label="Type your username to confirm")

    def __init__(self, expected: str, *args: Any) -> None:
        super().__init__(*args)
        self.expected = expected

    def clean_username(self) -> str:
        if self.cleaned_data["username"] != self.expected:
            raise forms.ValidationError("That is not your username.")
        return self.expected
