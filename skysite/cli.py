"""The `skysite` command."""

import io
import os
import sys

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line

USAGE = """\
usage: skysite COMMAND [options]

  serve      run the site and its workers
  adduser    create an account, give it a role, or print an API token
  ingest     add images, and their labels, to a project
  labels     attach labels from folders, a table or another tool's export
  gauge      label a camera's frames from a rain gauge's log
  source     set up a live camera or radar
  train      train the live model, or one of the recipes
  model      list, promote, download or load a project's models
  predict    classify pictures without adding them
  evaluate   score a model on the test images, or on labelled files
  export     write a project's labels
  release    write a data set to publish
  weights    gather the model's weights for a machine with no internet
  backup     write the database and the files to one file, while the site runs
  restore    load a backup, on either database
  audit      check files against hashes, and verdicts against annotations
  web        run only the web server (for a site on several machines)
  worker     run one worker (likewise)
  scheduler  recover lost work, watch folders and send alerts (likewise)

`skysite COMMAND --help` explains one. `skysite help` also lists Django's commands.
"""


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "skysite.settings")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Data on stdout is the same bytes on every system.
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    if sys.argv[1:] in ([], ["-h"], ["--help"]):
        sys.stdout.write(USAGE)
        return
    try:
        execute_from_command_line(["skysite", *sys.argv[1:]])
    except ImproperlyConfigured as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough. Python would flush again on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
