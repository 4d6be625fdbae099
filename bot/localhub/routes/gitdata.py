"""Refs, git objects, file contents and comparisons."""

import base64
import tempfile
from urllib.parse import quote

from flask import Response, request

from bot.localhub import branches
from bot.localhub.git import ZERO, GitFailed, Identity
from bot.localhub.merging import github_identity
from bot.localhub.model import Json, now
from bot.localhub.refusals import Refusal, not_found
from bot.localhub.routes.base import Ask, need, route
from bot.localhub.views import code as views


@route("GET ~/git/ref/<path:name>", "contents")
def get_ref(ask: Ask, name: str) -> Json:
    if f"refs/{name}" not in ask.repo.refs:
        raise not_found()
    return views.ref(ask.repo, f"refs/{name}")


@route("GET ~/git/matching-refs/<path:name>", "contents")
def list_refs(ask: Ask, name: str) -> list[Json]:
    return [views.ref(ask.repo, ref) for ref in sorted(ask.repo.refs) if ref.startswith(f"refs/{name}")]


@route("POST ~/git/refs", "contents")
def create_ref(ask: Ask) -> Json:
    ref = ask.need("ref", str)
    if ref in ask.repo.refs:
        raise Refusal(422, "Reference already exists")
    move(ask, ref, existing(ask, ask.need("sha", str), "commit"))
    return views.ref(ask.repo, ref)


@route("PATCH ~/git/refs/<path:name>", "contents")
def update_ref(ask: Ask, name: str) -> Json:
    ref, sha = known_ref(ask, name), existing(ask, ask.need("sha", str), "commit")
    if not ask.get("force", bool) and not ask.repo.git.contains(sha, ask.repo.refs[ref]):
        raise Refusal(422, "Update is not a fast forward")
    move(ask, ref, sha)
    return views.ref(ask.repo, ref)


@route("DELETE ~/git/refs/<path:name>", "contents")
def delete_ref(ask: Ask, name: str) -> None:
    if name == f"heads/{ask.repo.default_branch}":
        raise Refusal(422, "Cannot delete the default branch")
    move(ask, known_ref(ask, name), None)


@route("POST ~/git/blobs", "contents")
def create_blob(ask: Ask) -> Json:
    content = ask.need("content", str)
    try:
        data = base64.b64decode(content) if ask.get("encoding", str) == "base64" else content.encode()
    except ValueError:
        raise Refusal(422, "content is not valid Base64") from None
    return views.pointer(ask.repo, "blob", write_blob(ask, data))


@route("POST ~/git/trees", "contents")
def create_tree(ask: Ask) -> Json:
    git, lines = ask.repo.git, []
    for entry in ask.each("tree", dict):
        path, mode = need(entry, "path", str), need(entry, "mode", str)
        if path.startswith(".github/workflows/"):
            ask.grant.require(ask.repo, "workflows", "write", "write")
        if "content" in entry:
            sha = write_blob(ask, need(entry, "content", str).encode())
        elif entry.get("sha") is None:
            mode, sha = "0", ZERO
        elif mode == "040000":
            lines += [
                f"{m} {s}\t{path}/{p}\0"
                for m, _, s, p in entries(ask, existing(ask, entry["sha"], "tree"), "-r")
            ]
            continue
        else:
            sha = need(entry, "sha", str)
        lines.append(f"{mode} {sha}\t{path}\0")
    with tempfile.TemporaryDirectory() as folder:
        index = {"GIT_INDEX_FILE": f"{folder}/index"}
        if base := ask.get("base_tree", str):
            git.run("read-tree", existing(ask, base, "tree"), env=index)
        try:
            git.run("update-index", "-z", "--index-info", stdin="".join(lines).encode(), env=index)
            tree = git.run("write-tree", env=index)
        except GitFailed:
            raise Refusal(422, "Invalid tree info") from None
    listed = [dict(zip(("mode", "type", "sha", "path"), entry, strict=True)) for entry in entries(ask, tree)]
    return views.pointer(ask.repo, "tree", tree) | {"tree": listed, "truncated": False}


@route("POST ~/git/commits", "contents")
def create_commit(ask: Ask) -> Json:
    git, tree = ask.repo.git, existing(ask, ask.need("tree", str), "tree")
    parents = [existing(ask, sha, "commit") for sha in ask.each("parents", str)]
    signed = bool(ask.grant.installation) and not ask.body.keys() & {"author", "committer", "signature"}
    author = identity(ask, "author") or ask.user.identity()
    committer = github_identity() if signed else identity(ask, "committer") or author
    sha = git.write_commit(tree, parents, ask.need("message", str), author, committer)
    if signed:
        ask.repo.signed.add(sha)
    return views.git_commit(ask.repo, git.commit(sha))


@route("GET ~/git/commits/<sha>", "contents")
def get_git_commit(ask: Ask, sha: str) -> Json:
    if not (found := ask.repo.git.resolve(sha)):
        raise not_found()
    return views.git_commit(ask.repo, ask.repo.git.commit(found))


@route("GET ~/commits/<ref>", "contents")
def get_commit(ask: Ask, ref: str) -> Json:
    return views.commit(ask.repo, ask.repo.git.commit(ask.commit(ref)))


@route("GET ~/contents/", "contents")
@route("GET ~/contents/<path:path>", "contents")
def get_contents(ask: Ask, path: str = "") -> Json | list[Json] | Response:
    git, ref = ask.repo.git, request.args.get("ref", ask.repo.default_branch)
    if not (commit := ask.repo.tip(ref) or git.resolve(ref)):
        raise Refusal(404, f"No commit found for the ref {ref}")
    path = path.strip("/")
    if not (sha := git.attempt("rev-parse", "--verify", f"{commit}:{path}")):
        raise not_found()
    if git.attempt("cat-file", "-t", sha) == "tree":
        return [
            content(ask, ref, f"{path}/{name}".lstrip("/"), child, "file" if kind == "blob" else "dir")
            for _, kind, child, name in entries(ask, sha)
        ]
    data = git.raw("cat-file", "blob", sha)
    if ".raw" in request.headers.get("Accept", ""):
        return Response(data, mimetype="application/vnd.github.raw")
    encoded = {"size": len(data), "encoding": "base64", "content": base64.encodebytes(data).decode()}
    return content(ask, ref, path, sha, "file") | encoded


@route("GET ~/compare/<path:span>", "contents")
def compare(ask: Ask, span: str) -> Json:
    repo, git = ask.repo, ask.repo.git
    base, head = (git.resolve(name) for name in span.partition("...")[::2])
    if not base or not head or not (fork_point := git.attempt("merge-base", base, head)):
        raise not_found()
    ahead, behind = git.commits(f"{base}..{head}"), int(git.run("rev-list", "--count", f"{head}..{base}"))
    page = f"{repo.html_url}/compare/{quote(span)}"
    return {
        "url": f"{repo.url}/compare/{quote(span)}",
        **dict.fromkeys(("html_url", "permalink_url", "diff_url", "patch_url"), page),
        "base_commit": views.commit(repo, git.commit(base)),
        "merge_base_commit": views.commit(repo, git.commit(fork_point)),
        "status": (("identical", "behind"), ("ahead", "diverged"))[bool(ahead)][bool(behind)],
        "ahead_by": len(ahead),
        "behind_by": behind,
        "total_commits": len(ahead),
        "commits": [views.commit(repo, commit) for commit in ahead[:250]],
        "files": [views.change(repo, head, change) for change in git.changes(base, head)[:300]],
    }


def known_ref(ask: Ask, name: str) -> str:
    if f"refs/{name}" not in ask.repo.refs:
        raise Refusal(422, "Reference does not exist")
    return f"refs/{name}"


def move(ask: Ask, ref: str, sha: str | None) -> None:
    repo = ask.repo
    if not ref.startswith("refs/") or ref.startswith("refs/pull/"):
        raise Refusal(422, f"{ref} is not a valid ref name.")
    if repo.protects(ref.removeprefix("refs/heads/")) and not repo.grants(ask.user, "admin"):
        raise Refusal(422, "Repository rule violations found")
    try:
        branches.move(ask.world, repo, ask.user, ref, sha)
    except GitFailed:
        raise Refusal(422, "Reference update failed") from None


def existing(ask: Ask, sha: str, kind: str) -> str:
    if not (found := ask.repo.git.resolve(sha, kind)):
        raise Refusal(422, "Object does not exist")
    return found


def write_blob(ask: Ask, data: bytes) -> str:
    return ask.repo.git.run("hash-object", "-w", "--stdin", stdin=data)


def entries(ask: Ask, tree: str, *flags: str) -> list[list[str]]:
    """Mode, type, SHA and path."""
    lines = [
        line.split("\t", 1) for line in ask.repo.git.run("ls-tree", "-z", *flags, tree).split("\0") if line
    ]
    return [[*facts.split(), path] for facts, path in lines]


def identity(ask: Ask, role: str) -> Identity | None:
    if not (given := ask.get(role, dict)):
        return None
    return Identity(need(given, "name", str), need(given, "email", str), given.get("date") or now())


def content(ask: Ask, ref: str, path: str, sha: str, kind: str) -> Json:
    url = f"{ask.repo.url}/contents/{quote(path)}?ref={quote(ref)}"
    return {
        "type": kind,
        "name": path.rpartition("/")[2],
        "path": path,
        "sha": sha,
        "size": 0,
        "url": url,
        **dict.fromkeys(("git_url", "html_url", "download_url")),
        "_links": {"self": url, "git": None, "html": None},
    }
