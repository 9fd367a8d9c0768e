"""Who may see and do what. Every page, API call and admin view asks here, and decides nothing itself.

A rule about many entries is a queryset, so that a list and a single page cannot disagree.
"""

from django.contrib.auth.models import AnonymousUser, User
from django.db.models import Q, QuerySet

from .models import LISTED, Board, Dataset, Submission

Visitor = User | AnonymousUser


def is_owner(user: Visitor, entry: Submission) -> bool:
    return user.pk == entry.owner_id


def is_owner_or_staff(user: Visitor, entry: Submission) -> bool:
    return user.is_staff or is_owner(user, entry)


# Boards and datasets


def can_see_board(user: Visitor, board: Board) -> bool:
    """The board, and the scores of its listed entries."""
    return True


def can_see_labels(user: Visitor, board: Board) -> bool:
    """The test labels, and all that gives them away: drawings, sample files and each image's errors."""
    return True


def can_see_resamples(user: Visitor, board: Board) -> bool:
    """A metric in each resample. Anyone can tell which images a resample draws, so these give labels away."""
    return can_see_labels(user, board)


def can_see_images(user: Visitor, dataset: Dataset) -> bool:
    """The pixels of the test images."""
    return True


def can_submit(user: Visitor, board: Board) -> bool:
    return user.is_authenticated and user.is_active and can_see_board(user, board)


# Entries


def visible_entries(user: Visitor) -> QuerySet[Submission]:
    """Whoever may see an entry may see its details and its scores."""
    if user.is_staff:
        return Submission.objects.all()
    if user.is_authenticated:
        return Submission.objects.filter(LISTED | Q(owner=user.pk))
    return Submission.objects.listed()


def editable_entries(user: Visitor) -> QuerySet[Submission]:
    """To edit, publish or delete. Staff change other people's entries in the admin, which keeps a log."""
    if user.is_authenticated:
        return Submission.objects.filter(owner=user.pk)
    return Submission.objects.none()


def downloadable_entries(user: Visitor) -> QuerySet[Submission]:
    """Publishing an entry does not publish its file. Staff need the file to review a held entry."""
    return Submission.objects.all() if user.is_staff else editable_entries(user)


can_edit = is_owner
can_download = is_owner_or_staff
can_see_review_note = is_owner_or_staff
can_see_rescore_error = is_owner_or_staff


# The staff. To view, change or delete in the admin, they need Django's own permission for that model.


def can_review(user: Visitor) -> bool:
    """Release or reject entries."""
    return user.has_perm("ssdd.change_heldsubmission")


def can_hold(user: Visitor) -> bool:
    return user.has_perm("ssdd.change_submission")


def can_rescore(user: Visitor) -> bool:
    """Start, follow and cancel a re-score, and move a board to its next version."""
    return user.has_perm("ssdd.add_rescore")


def can_revoke_any_token(user: Visitor) -> bool:
    return user.has_perm("ssdd.delete_token")


def can_restore_references(user: Visitor) -> bool:
    return user.has_perm("ssdd.delete_referencedetector")
