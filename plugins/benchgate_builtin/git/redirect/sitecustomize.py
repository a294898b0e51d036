"""Python runs this as it starts. The variables that it reads are set by `Checkout`."""

import json
import os
import site
import sys

from benchgate_redirect import Redirect

if watched := os.environ.get("BENCHGATE_WATCH"):
    from benchgate_watch import Watch

    Watch(**json.loads(watched)).start()

if places := os.environ.get("BENCHGATE_REDIRECT"):
    redirect = Redirect(**json.loads(places))
    # For the .pth files of libraries that are found through PYTHONPATH.
    for folder in redirect.first:
        if folder.endswith("site-packages"):
            site.addsitedir(folder)
    sys.path[:] = [entry and redirect.moved(entry) for entry in sys.path]
    sys.meta_path.insert(0, redirect)
