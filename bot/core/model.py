"""The base of every value that crew stores or sends."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict


class Value(BaseModel):
    """Immutable. Unknown keys are ignored, so that a newer writer never breaks an older reader."""

    model_config = ConfigDict(frozen=True)

    def but(self, **changes: Any) -> Self:
        if unknown := changes.keys() - self.__dict__.keys():
            raise TypeError(f"{type(self).__name__} has no field {', '.join(sorted(unknown))}")
        return self.model_copy(update=changes)
