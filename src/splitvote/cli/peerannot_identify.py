"""``splitvote peerannot identify`` and ``identificationinfo``."""

import click


@click.command("identify")
@click.argument("folder", default=".", type=click.Path())
@click.option("-s", "--method", metavar="NAME", help="One of those that identificationinfo lists.")
@click.option(
    "-K",
    "--n-classes",
    type=click.IntRange(min=1),
    help="The number of classes.  [default: that of metadata.json]",
)
@click.option(
    "--labels", type=click.Path(), metavar="FILE", help="The votes.  [default: FOLDER/answers.json]"
)
@click.option(
    "--metadata_path", type=click.Path(), metavar="FILE", help="[default: FOLDER/metadata.json]"
)
@click.option(
    "--matrix-file",
    type=click.Path(),
    metavar="FILE",
    help="An .npy of workers × K × K confusion matrices, in place of Dawid-Skene's.",
)
@click.option("--seed", type=int, hidden=True, expose_value=False)  # No method here draws.
def identify(
    folder: str,
    method: str | None,
    n_classes: int | None,
    labels: str | None,
    metadata_path: str | None,
    matrix_file: str | None,
) -> None:
    """Score a folder's tasks or workers, and write the scores under identification/.

    \b
    Example:
      splitvote peerannot identify crowd/ -s spam_score
    """
    from splitvote.cli.output import tell_notes
    from splitvote.core.text import printable
    from splitvote.integrations.peerannot_identify import identify_folder

    path, scores, notes = identify_folder(
        folder,
        method,
        n_classes=n_classes,
        answers_file=labels,
        metadata_file=metadata_path,
        matrix_file=matrix_file,
    )
    what = f"{len(scores):,} scores" if scores.ndim else f"alpha = {float(scores):.6f}"
    click.echo(printable(f"Wrote {what} to {path}"))
    tell_notes(notes)


@click.command("identificationinfo")
def identificationinfo() -> None:
    """List the methods of identify.

    \b
    Example:
      splitvote peerannot identificationinfo
    """
    from splitvote.integrations.peerannot_identify import METHODS

    for name, method in METHODS.items():
        click.echo(f"- {name}: {method.summary} ({method.file})")
