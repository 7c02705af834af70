"""The commands that use labels."""

from typing import Annotated, Any

import typer

from shotseek.cli import options
from shotseek.cli.output import SOME_FILES_FAILED, complain, complain_of, print_json, say, say_table
from shotseek.cli.progress import showing_progress
from shotseek.errors import FileError, import_extra
from shotseek.fs.paths import resolve
from shotseek.fs.patterns import Patterns
from shotseek.notation import parse_pairs
from shotseek.results import Problem


def evaluate(
    labels: Annotated[
        str, typer.Argument(metavar="LABELS", help="A CSV file, or a folder with one sub-folder a label.")
    ],
    channels: options.ChosenChannels = None,
    method: options.Method = "best",
    report: Annotated[
        str | None, typer.Option(metavar="FOLDER", help="Write plots, settings and rankings here.")
    ] = None,
    neighbours: Annotated[int, typer.Option(metavar="K", help="How many results vote for the accuracy.")] = 1,
    force: options.Force = False,
    stereo: options.Stereo = None,
    workers: options.Workers = None,
    settings: options.Settings = None,
    library: Annotated[str | None, typer.Option(metavar="PATH", help="Use this library, not a cached one.")] = None,
    as_json: options.Json = False,
) -> None:
    """Measure search quality on labelled videos.

    The CSV file has the columns path,label[,group][,split] or path,text[,start,end] or path,sketch.
    Paths are relative to it.
    """
    from shotseek import evaluation
    from shotseek.evaluation.report import check_report

    if report:
        import_extra("matplotlib", "plot")
        check_report(report, force=force)
    with showing_progress() as progress:
        result = evaluation.evaluate(
            labels,
            library=options.open_library(library) if library else None,
            channels=channels,
            method=method,
            neighbours=neighbours,
            stereo=stereo,
            workers=workers,
            settings=parse_pairs(settings),
            progress=progress,
        )
    complain_of(result.failed)
    if result.skipped:
        complain(f"Queries skipped, as they have no relevant video to find: {result.skipped}")
    if report:
        evaluation.write_report(result, report, force=force)
    if as_json:
        print_json(result.metrics)
    else:
        rows = [
            [*(f"{of[name]:g}" if name == "median_rank" else f"{of[name]:.1%}" for of in result.metrics.values()), name]
            for name in result.metrics["fused"]
        ]
        say_table([[*result.metrics, ""], *rows])
    raise typer.Exit(SOME_FILES_FAILED if result.failed else 0)


def classify(
    clip: Annotated[str, typer.Argument(metavar="CLIP", help="The video to label, or a folder of them.")],
    labels: Annotated[str, typer.Option(metavar="FILE", help="Labelled videos: a CSV file or a folder, as for eval.")],
    depth: options.Depth = None,
    channels: options.ChosenChannels = None,
    method: options.Method = "best",
    neighbours: Annotated[int, typer.Option(metavar="K", help="How many of the most alike videos vote.")] = 5,
    settings: options.Settings = None,
    library: Annotated[str | None, typer.Option(metavar="PATH", help="Use this library, not a cached one.")] = None,
    as_json: options.Json = False,
) -> None:
    """Label a clip by a vote among the labelled videos that are most like it, or say none."""
    from shotseek import evaluation
    from shotseek.indexing.scan import scan

    clips = [file.path for file in scan([resolve(clip)], Patterns([])).files] if resolve(clip).is_dir() else None
    options_given: dict[str, Any] = {"channels": channels, "method": method, "neighbours": neighbours, "depth": depth}
    options_given |= {"library": options.open_library(library) if library else None, "settings": parse_pairs(settings)}
    results, failed = {}, list[Problem]()
    with showing_progress() as progress:
        for each in [clip] if clips is None else sorted(clips):
            try:
                results[each] = evaluation.classify(each, labels, progress=progress, **options_given)
            except FileError as error:
                if clips is None or error.path != each:
                    raise
                failed.append(Problem(resolve(each), error.reason))
    failed += dict.fromkeys(problem for result in results.values() for problem in result.failed)
    complain_of(failed)
    if as_json:
        print_json(
            results[clip] if clips is None else [{"path": path, **vars(result)} for path, result in results.items()]
        )
    elif clips is None:
        say(f"{results[clip].label} ({results[clip].share:.0%} of the votes)" if results[clip].label else "none")
        say_table([[f"{vote.score:.2f}", vote.label, str(vote.path)] for vote in results[clip].votes])
    else:
        say_table([[result.label or "none", f"{result.share:.0%}", path] for path, result in results.items()])
    raise typer.Exit(SOME_FILES_FAILED if failed else 0)
