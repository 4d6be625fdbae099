"""crew's own comments: each has a name, and is written once and then edited."""

from bot.server.github import shapes
from bot.server.github.project import Project


def post(project: Project, issue: int, name: str, text: str) -> None:
    marker = f"<!-- crew:{name} -->"
    body = f"{text}\n\n{marker}"
    for comment in map(shapes.comment, project.pages(f"issues/{issue}/comments")):
        # Anyone can paste the marker, so the author must match too.
        if comment.author.login == project.app.bot and comment.body.rstrip().endswith(marker):
            if comment.body != body:
                project.write("PATCH", f"issues/comments/{comment.id}", {"body": body})
            return
    project.write("POST", f"issues/{issue}/comments", {"body": body})
