"""Adds the steps that keep failing. From here on runs and tasks are saved in format 2, which names itself."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "troubles",
        sa.Column("repository", sa.BigInteger(), sa.ForeignKey("repositories.id"), primary_key=True),
        sa.Column("issue", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("step", sa.Text(), nullable=False),
        sa.Column("cause", sa.Text(), nullable=False),
        sa.Column("passes", sa.Integer(), nullable=False),
    )
