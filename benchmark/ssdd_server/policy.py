"""Who may see and do what. Every page, API call and admin view asks here, and decides nothing itself.

A rule about many entries is a queryset, so that a list and a single page cannot disagree.
"""

from django.contrib.auth.models import AnonymousUser, User
from django.db.models import Q, QuerySet

from .models import LISTED, Board, Challenge, Dataset, Membership, Submission, Team

Visitor = User | AnonymousUser


def is_owner(user: Visitor, entry: Submission) -> bool:
    return user.pk == entry.owner_id


def is_owner_or_staff(user: Visitor, entry: Submission) -> bool:
    return user.is_staff or is_owner(user, entry)


# Boards and datasets


def can_see_board(user: Visitor, board: Board) -> bool:
    """The board, and the scores of its listed entries."""
    return can_see_dataset(user, board.dataset)


def can_see_dataset(user: Visitor, dataset: Dataset) -> bool:
    """A challenge's private part appears with its final board."""
    challenge = dataset.challenge if dataset.is_final else None
    return challenge is None or can_see_final_board(user, challenge)


def can_see_labels(user: Visitor, board: Board) -> bool:
    """The test labels, and all that gives them away: drawings, sample files and each image's errors.

    Where the images are secret, these stay hidden for good, since a model could write pixels into them.
    """
    return user.is_staff or (can_get_labels(user, board) and not board.dataset.secret_images)


def can_get_labels(user: Visitor, board: Board) -> bool:
    """As a file, with nothing of any entry."""
    return user.is_staff or (board.dataset.public_labels and can_see_board(user, board))


def can_see_resamples(user: Visitor, board: Board) -> bool:
    """A metric in each resample. Anyone can tell which images a resample draws, so these give labels away."""
    return can_see_labels(user, board)


def can_see_images(user: Visitor, dataset: Dataset) -> bool:
    """The pixels of the test images."""
    return user.is_staff or (not dataset.secret_images and can_see_dataset(user, dataset))


def can_get_downloads(user: Visitor, dataset: Dataset) -> bool:
    """What entrants work with. For a challenge, they must have accepted its rules."""
    if user.is_staff or dataset.challenge_id is None or dataset.public_labels:
        return can_see_dataset(user, dataset)
    return not dataset.is_final and memberships(user).filter(challenge=dataset.challenge_id).exists()


def can_submit(user: Visitor, board: Board) -> bool:
    """A challenge also asks for a team and an open phase, and tells an upload which of them it lacks."""
    return user.is_authenticated and user.is_active and not board.dataset.is_final


# Challenges


def memberships(user: Visitor) -> QuerySet[Membership]:
    if user.is_authenticated:
        return Membership.objects.filter(user=user.pk, active=True)
    return Membership.objects.none()


def can_join(user: Visitor, challenge: Challenge) -> bool:
    return user.is_authenticated and user.is_active and not challenge.is_over


def can_see_team(user: Visitor, team: Team) -> bool:
    """Its entries, picks, quota and invitations, and why it was disqualified. Anyone may see its members."""
    return user.is_staff or memberships(user).filter(team=team).exists()


def can_see_final_board(user: Visitor, challenge: Challenge) -> bool:
    return user.is_staff or challenge.finished_at is not None


# Entries


def visible_entries(user: Visitor) -> QuerySet[Submission]:
    return Submission.objects.filter(visible_to(user))


def visible_to(user: Visitor) -> Q:
    """Whoever may see an entry may see its details and its scores."""
    if user.is_staff:
        return Q()
    if user.is_authenticated:
        # Asked apart, as Django takes longer to write two subqueries than to run this.
        teams = dict(memberships(user).values_list("team", "challenge__finished_at"))
        visible = LISTED | Q(source=None, owner=user.pk)
        for team, finished_at in teams.items():
            visible |= Q(team=team) if finished_at else Q(team=team, source=None)
        return visible
    return LISTED


def editable_entries(user: Visitor) -> QuerySet[Submission]:
    """To edit, publish or delete. Staff change other people's entries in the admin, which keeps a log."""
    if user.is_authenticated:
        return Submission.objects.filter(owner=user.pk, source=None)
    return Submission.objects.none()


def downloadable_entries(user: Visitor) -> QuerySet[Submission]:
    """Publishing an entry does not publish its file. Staff need the file to review a held entry."""
    return Submission.objects.all() if user.is_staff else editable_entries(user)


def can_edit(user: Visitor, entry: Submission) -> bool:
    return is_owner(user, entry) and entry.source_id is None


def can_publish(user: Visitor, entry: Submission) -> bool:
    """Or unpublish. In a challenge, the site shows each team's best entry."""
    return can_edit(user, entry) and entry.team_id is None


def can_delete(user: Visitor, entry: Submission) -> bool:
    """After a challenge's deadline, the ranks of other teams depend on it."""
    challenge = entry.board.dataset.challenge
    return can_edit(user, entry) and not (challenge and challenge.is_over)


def can_download(user: Visitor, entry: Submission) -> bool:
    """Its predictions, and how they were read. A model could write secret pixels into them."""
    is_secret = bool(entry.model) and entry.board.dataset.secret_images
    return bool(entry.file) and (user.is_staff or (can_edit(user, entry) and not is_secret))


def can_download_model(user: Visitor, entry: Submission) -> bool:
    if not entry.model:
        return False
    is_offered = entry.model_offered and visible_entries(user).filter(pk=entry.pk).exists()
    return user.is_staff or is_owner(user, entry) or is_offered


def can_see_hold_reason(user: Visitor, entry: Submission) -> bool:
    """The evaluator draws it from the labels."""
    return can_see_labels(user, entry.board)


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


def can_disqualify(user: Visitor) -> bool:
    return user.has_perm("ssdd.change_team")


def can_organise(user: Visitor) -> bool:
    """Move a challenge's deadlines, and export it."""
    return user.has_perm("ssdd.change_challenge")


def can_publish_labels(user: Visitor, dataset: Dataset) -> bool:
    return can_organise(user) if dataset.challenge_id else user.has_perm("ssdd.change_dataset")


def can_remove(user: Visitor, dataset: Dataset) -> bool:
    return user.has_perm("ssdd.delete_challenge" if dataset.challenge_id else "ssdd.delete_dataset")


def can_revoke_any_token(user: Visitor) -> bool:
    return user.has_perm("ssdd.delete_token")


def can_restore_references(user: Visitor) -> bool:
    return user.has_perm("ssdd.delete_referencedetector")
