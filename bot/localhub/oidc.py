"""The OIDC issuer that gives a running workflow its identity."""

import functools
import time

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa
from flask import Response, jsonify, request
from jwt.algorithms import RSAAlgorithm

from bot.localhub.model import Json, Repository, WorkflowRun
from bot.localhub.refusals import Refusal, not_found
from bot.localhub.world import World

PATH = "/_services/token"
KEY_ID = "localhub"


@functools.cache
def issuer_key() -> rsa.RSAPrivateKey:
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def claims(world: World, repo: Repository, run: WorkflowRun, audience: str) -> Json:
    now, ref = int(time.time()), f"refs/heads/{run.branch}"
    return {
        "iss": world.url + PATH,
        "aud": audience,
        "sub": f"repo:{repo.full_name}:ref:{ref}",
        "iat": now,
        "exp": now + world.identity_seconds,
        "repository": repo.full_name,
        "repository_id": str(repo.id),
        "ref": ref,
        "workflow_ref": f"{repo.full_name}/{run.path}@{ref}",
        "event_name": run.event,
        "run_id": str(run.id),
        "run_attempt": "1",
    }


def sign(claims: Json) -> str:
    return jwt.encode(claims, issuer_key(), "RS256", headers={"kid": KEY_ID})


def answer(world: World, _grant: object, name: str) -> Response:
    issuer = world.url + PATH
    if name == ".well-known/openid-configuration":
        return jsonify(issuer=issuer, jwks_uri=f"{issuer}/.well-known/jwks")
    if name == ".well-known/jwks":
        with world.lock:  # so that the key is made once
            key = RSAAlgorithm.to_jwk(issuer_key().public_key(), as_dict=True)
        return jsonify(keys=[key | {"kid": KEY_ID, "use": "sig", "alg": "RS256"}])
    if name != "request":
        raise not_found()
    with world.lock:
        job = world.running_jobs.get(request.headers.get("authorization", "").partition(" ")[2])
        if not job or job[1].status != "in_progress":
            raise Refusal(401, "Bad credentials")
        return jsonify(value=sign(claims(world, *job, request.args.get("audience", world.url))))
