import pytest

from faceplate.classes import BUILT_IN
from faceplate.errors import InvalidInput
from faceplate_renderer.recipe import Recipe, parse_recipe


def test_an_empty_recipe_covers_every_class_and_room():
    recipe = parse_recipe("")
    assert tuple(recipe.class_shares()) == BUILT_IN
    assert len(recipe.setting_shares()) >= 10


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("width = ", "not valid TOML.*line 1|not valid TOML.*end of document"),
        ("widht = 640", "'widht' is not known. Did you mean width?"),
        ("width = 20", "key width: .*64"),
        ('samples = "2"', "key samples: .*integer"),
        ('engine = "povray"', "key engine: .*'cycles'"),
        ("[colours]\nblak = 2", "key colours: 'blak' is not known. Did you mean black?"),
        ("[colours]\nblack = -1", "key colours.black: "),
        ("[colours]\nblack = nan", "key colours.black: "),
        ("[colours]\nblack = 1\nBlack = 2", "key colours: 'black' is given twice"),
        ("[lights]\nxyzzy = 1", "Choose from daylight, warm"),
        ("[rooms]\nothers = 0", "key rooms: every weight is 0"),
        ("[styles]\nothers = 0", "key styles: every weight is 0"),
        ('classes = ["socket"]', "key classes: .*dictionary"),
        ("[classes]\nwidth = 300", "key classes: 'width' belongs above the first table"),
        ('[rooms]\ntextures = "wood"', "key rooms: 'textures' belongs above the first table"),
        ("textures = 3", "key textures: "),
    ],
)
def test_a_fault_is_refused_by_its_key(text, message):
    with pytest.raises(InvalidInput, match=message):
        parse_recipe(text)


def test_spelling_order_and_line_ends_do_not_change_the_run():
    clean = 'engine = "cycles"\n[classes]\nexit_sign = 2\nsocket = 3\n[colours]\ngrey = 0\n'
    typed = '\ufeffEngine = "Cycles"\r\n\r\n[Colors]\r\nGray = 0\r\n[classes]\r\nSocket = 3.0\r\n"Exit sign" = 2\r\n'
    assert parse_recipe(typed).model_dump_json() == parse_recipe(clean).model_dump_json()


def test_a_weight_multiplies_the_built_in_share():
    shares, usual = parse_recipe("[classes]\nswitch = 3\nradiator = 0").class_shares(), Recipe().class_shares()
    assert shares["switch"] == 3 * usual["switch"]
    assert shares["socket"] == usual["socket"]
    assert "radiator" not in shares


def test_a_setting_overrides_its_room():
    shares = parse_recipe("[rooms]\nbathroom = 1\nwashroom = 0\nlounge = 1\nothers = 0").setting_shares()
    assert set(shares) == {"family_bathroom", "lounge"}


def test_a_narrowed_room_keeps_its_look_alikes_and_is_not_crowded_with_one_class():
    assert [Recipe().only([label]).fixtures_per_room for label in ("socket", "radiator")] == [20, 12]
    assert Recipe().only(["radiator"]).lookalike_count == Recipe().lookalike_count
    assert parse_recipe("fixtures_per_room = 44").only(["radiator"]).fixtures_per_room == 44


def test_only_keeps_the_named_classes_even_lookalikes():
    assert set(Recipe().only(["Exit-Sign", "data_jack"]).class_shares()) == {"exit_sign", "data_jack"}
    with pytest.raises(InvalidInput, match="Did you mean socket"):
        Recipe().only(["sockets"])
