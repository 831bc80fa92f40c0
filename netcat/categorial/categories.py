"""Categories (Definition 1) and substitutions. ``A/B`` takes B on its right, ``B\\A`` on its left."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import attrs

from netcat.core.errors import BadInput, TooLarge
from netcat.core.messages import format_value

FORWARD = "/"
BACKWARD = "\\"
MAX_CATEGORY_DEPTH = 100
MAX_CATEGORY_SIZE = 100_000  # symbols
BASIC_NAME_PATTERN = re.compile(r"\w[\w'*.+-]*(?:\[[\w,=+-]*\])?")
VARIABLE_NAME_PATTERN = re.compile(r"x([1-9][0-9]{0,8})")


class Category:
    """A ``Basic`` category, a ``Variable`` or a ``Functor``. ``a / b`` is A/B, and ``b.under(a)`` is B\\A.

    Attributes:
        depth: The nesting depth of functors.
        size: The number of basic categories, variables and slashes.

    >>> noun = Basic("N")
    >>> print(noun.under(S) / noun)
    (N\\S)/N
    """

    __slots__ = ()
    depth = 0
    size = 1

    def __truediv__(self, argument: Category) -> Functor:
        return Functor(self, FORWARD, argument)

    def under(self, result: Category) -> Functor:
        """Return the functor that takes this category on its left.

        Args:
            result: The category that the application gives.
        """
        return Functor(result, BACKWARD, self)

    def __repr__(self) -> str:
        return f"category({str(self)!r})"


@attrs.frozen(repr=False, cache_hash=True)
class Basic(Category):
    """A basic category, such as the axiom ``S``.

    Attributes:
        name: An identifier such as ``NP`` or ``NP[sg]``. Names such as ``x1`` are reserved for variables.
    """

    name: str = attrs.field()

    @name.validator
    def _validate_name(self, _: Any, name: str) -> None:
        if not BASIC_NAME_PATTERN.fullmatch(name) or VARIABLE_NAME_PATTERN.fullmatch(name):
            raise BadInput(
                f"name must be an identifier such as NP, and not a variable such as x1, "
                f"got {format_value(name)}"
            )

    def __str__(self) -> str:
        return self.name


@attrs.frozen(repr=False, cache_hash=True)
class Variable(Category):
    """An unknown: a category, written ``x1``, or a functor's direction, written ``A|1|B``.

    Attributes:
        number: The positive integer that identifies the variable.
    """

    number: int

    def __str__(self) -> str:
        return f"x{self.number}"


Direction = str | Variable


@attrs.frozen(repr=False, cache_hash=True)
class Functor(Category):
    """A category that takes an argument.

    Attributes:
        result: The category that the application gives.
        direction: ``/`` for an argument on the right, ``\\`` for one on the left, or a variable. A functor
            whose direction is a variable cannot be applied.
        argument: The category of the argument.
    """

    result: Category
    direction: Direction
    argument: Category
    depth: int = attrs.field(init=False, eq=False)
    size: int = attrs.field(init=False, eq=False)

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.direction, Variable) and self.direction not in (FORWARD, BACKWARD):
            raise BadInput(f"direction must be /, \\ or a Variable, got {format_value(self.direction)}")
        object.__setattr__(self, "depth", 1 + max(self.result.depth, self.argument.depth))
        object.__setattr__(self, "size", 1 + self.result.size + self.argument.size)
        if self.depth > MAX_CATEGORY_DEPTH or self.size > MAX_CATEGORY_SIZE:
            raise build_size_error()

    def __str__(self) -> str:
        result = _format_operand(self.result)
        argument = _format_operand(self.argument)
        if isinstance(self.direction, Variable):
            return f"{result}|{self.direction.number}|{argument}"
        return f"{result}/{argument}" if self.direction == FORWARD else f"{argument}\\{result}"


def _format_operand(operand: Category) -> str:
    return f"({operand})" if operand.depth else str(operand)


S = Basic("S")


def build_size_error() -> TooLarge:
    """Return the error for a category that exceeds the depth limit or the size limit."""
    return TooLarge(
        f"a category exceeds the limit of {MAX_CATEGORY_DEPTH} levels of nesting "
        f"or {MAX_CATEGORY_SIZE:,} symbols"
    )


def select_applicable_functors(categories: Iterable[Category]) -> list[Functor]:
    """Return the functors in ``categories`` whose direction is not a variable."""
    return [
        category
        for category in categories
        if isinstance(category, Functor) and isinstance(category.direction, str)
    ]


def collect_subcategories(categories: Iterable[Category]) -> list[Category]:
    """Return ``categories`` and their subcategories, breadth first and without duplicates.

    A functor whose direction is a variable is not decomposed (section 4).
    """
    subcategories = list(dict.fromkeys(categories))
    seen = set(subcategories)
    for category in subcategories:
        if isinstance(category, Functor) and isinstance(category.direction, str):
            for operand in (category.result, category.argument):
                if operand not in seen:
                    seen.add(operand)
                    subcategories.append(operand)
    return subcategories


def iterate_variables(term: Category | Direction) -> Iterator[Variable]:
    """Yield each occurrence of a variable: in the result, in the direction, and then in the argument."""
    if isinstance(term, Variable):
        yield term
    elif isinstance(term, Functor):
        for operand in (term.result, term.direction, term.argument):
            yield from iterate_variables(operand)


@attrs.frozen(init=False, repr=False, eq=False)
class Substitution(Mapping[Variable, Any]):
    """A simultaneous replacement of variables. ``f(category)`` applies it, and ``f >> g`` is f and then g.

    Args:
        images: The category or direction that replaces each variable.

    >>> x, y = Variable(1), Variable(2)
    >>> print((Substitution({x: S / y}) >> Substitution({y: S}))(x / y))
    (S/S)/S
    """

    _images: dict[Variable, Any]

    def __init__(self, images: Mapping[Variable, Category | Direction] | None = None) -> None:
        changed_images = {}
        for variable, image in (images or {}).items():
            is_valid_image = isinstance(image, Category) or image in (FORWARD, BACKWARD)
            if not isinstance(variable, Variable) or not is_valid_image:
                raise BadInput(
                    "images must map variables to categories or directions, "
                    f"got {format_value(variable)}: {format_value(image)}"
                )
            if variable != image:
                changed_images[variable] = image
        object.__setattr__(self, "_images", changed_images)

    def __call__(self, term: Any) -> Any:
        if not isinstance(term, Functor):
            return self._images.get(term, term)
        result = self(term.result)
        argument = self(term.argument)
        if isinstance(result, str) or isinstance(argument, str):
            raise BadInput(f"a direction cannot replace a category in {format_value(str(term))}")
        return Functor(result, self(term.direction), argument)

    def __rshift__(self, other: Substitution) -> Substitution:
        composed_images = {variable: other(image) for variable, image in self.items()}
        return Substitution({**other, **composed_images})

    def __getitem__(self, variable: Variable) -> Any:
        return self._images[variable]

    def __iter__(self) -> Iterator[Variable]:
        return iter(self._images)

    def __len__(self) -> int:
        return len(self._images)

    def __hash__(self) -> int:
        return hash(frozenset(self.items()))

    def __repr__(self) -> str:
        return f"Substitution({self._images!r})"


def match_categories(pairs: Iterable[tuple[Any, Any]]) -> Substitution | None:
    """Return the substitution that maps the first category of every pair to the second, or None."""
    images: dict[Variable, Any] = {}
    pending = list(pairs)
    for general, instance in pending:
        if isinstance(general, Functor) and isinstance(instance, Functor):
            pending.append((general.result, instance.result))
            pending.append((general.direction, instance.direction))
            pending.append((general.argument, instance.argument))
            continue
        expected = images.setdefault(general, instance) if isinstance(general, Variable) else general
        if instance != expected:
            return None
    return Substitution(images)
