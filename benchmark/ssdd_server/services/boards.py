"""Finding a board, and locking it. Whoever changes a board's entries or rows has its lock."""

from collections.abc import Iterable

from django.db.models import F, Q, QuerySet, prefetch_related_objects

from ssdd_eval.protocol import PROTOCOL_VERSION

from .. import policy
from ..errors import NotFound
from ..models import Board, LabelVersion, Submission


def visible_boards(user: policy.Visitor) -> list[Board]:
    """Those of the site's default dataset come first: real datasets, then the demo, then challenges."""
    boards = list(Board.objects.select_related("dataset", "version__snapshot").order_by())
    for board in boards:
        board.version.snapshot.dataset = board.dataset  # a second join would slow every page
    prefetch_related_objects([board.dataset for board in boards if board.dataset.challenge_id], "challenge")
    visible = [board for board in boards if policy.can_see_board(user, board)]
    return sorted(visible, key=_place_in_lists)  # Django would take longer to write the ORDER BY


def _place_in_lists(board: Board) -> tuple:
    dataset = board.dataset
    return dataset.challenge_id is not None, dataset.synthetic, dataset.pk, board.task


def of_dataset(boards: list[Board], dataset: str | None) -> list[Board]:
    """With no dataset named, those of the default one. A site with nothing loaded has none."""
    if not dataset:
        return [board for board in boards if board.dataset_id == boards[0].dataset_id]
    if own := [board for board in boards if board.dataset.name == dataset]:
        return own
    for challenge in {board.dataset.challenge for board in boards}:
        if challenge and challenge.final_name == dataset:
            raise NotFound(
                f"The final board of {challenge.title} appears after its deadline, "
                "when all final entries are scored."
            )
    raise NotFound(f"There is no dataset {dataset!r}. {name_all(boards)}")


def find(boards: list[Board], dataset: str | None, task: str) -> Board:
    own = of_dataset(boards, dataset)
    for board in own:
        if board.task == task:
            return board
    dataset = own[0].dataset.name if own else dataset
    raise NotFound(f"There is no board for dataset {dataset!r} and task {task!r}. {name_all(boards)}")


def name_all(boards: list[Board]) -> str:
    return f"The boards are: {', '.join(map(str, boards)) or 'none'}."


def live_versions(board: Board) -> list[LabelVersion]:
    """The versions that a new upload is scored on. A former protocol can no longer be computed."""
    versions = (board.version, board.next_version)
    return [version for version in versions if version and version.protocol == PROTOCOL_VERSION]


def is_upgrading(board: Board) -> bool:
    """Whether it still shows an older protocol. Uploads are scored meanwhile, and join it when it moves."""
    return board.version.protocol < PROTOCOL_VERSION


def has_begun_upgrade(board: Board) -> bool:
    """Whether its next version has the labels that it shows, under this release's protocol."""
    upcoming = board.newest_version
    has_same_labels = upcoming.snapshot_id == board.version.snapshot_id
    return is_upgrading(board) and has_same_labels and upcoming.protocol == PROTOCOL_VERSION


def lock(board_id: int) -> Board:
    """The board as it now stands, locked until the transaction ends. Lock a user or a challenge before it."""
    locking = Board.objects.select_related("dataset").select_for_update(no_key=True, of=["self"])
    try:
        return locking.get(pk=board_id)
    except Board.DoesNotExist:
        raise NotFound("This board has been removed.") from None


def lock_all(board_ids: QuerySet) -> list[Board]:
    """Always in the order of their ids, so that two transactions cannot wait for each other."""
    return [lock(pk) for pk in sorted(set(board_ids))]


def lock_with_related(board_ids: Iterable[int]) -> list[Board]:
    """With the other boards of their challenges, because a final board depends on the public one."""
    challenges = Board.objects.filter(pk__in=board_ids).values("dataset__challenge")
    related = Board.objects.filter(Q(pk__in=board_ids) | Q(dataset__challenge__in=challenges))
    return lock_all(related.values_list("pk", flat=True))


def lock_for(entry: Submission) -> tuple[Board, list[Board]]:
    """The entry's board, and, in a challenge, the boards on which it can change its team's row."""
    if entry.team_id is None:
        return lock(entry.board_id), []
    if entry.source_id:
        return (final := lock(entry.board_id)), [final]
    locked = lock_with_related([entry.board_id])
    own = next((board for board in locked if board.pk == entry.board_id), None) or lock(entry.board_id)
    return own, [board for board in locked if board.task == own.task]


def mark_changed(*boards: Board) -> None:
    """Raises their revisions, which ends whatever is cached of them."""
    for pk in sorted(board.pk for board in boards):
        Board.objects.filter(pk=pk).update(revision=F("revision") + 1)
