import pytest

from solekit_codegen.toolchain import zig


@pytest.fixture(autouse=True)
def last_image_kept(monkeypatch):
    """`export` builds its C to measure it, and a test that then runs it need not build it again."""
    build, last = zig.build_image, {}

    def build_once(*arguments, **options):
        if last.get("of") != (arguments, options):
            last.update(image=build(*arguments, **options), of=(arguments, options))
        return last["image"]

    monkeypatch.setattr(zig, "build_image", build_once)
