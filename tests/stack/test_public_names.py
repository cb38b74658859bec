from compatibility import surface


def test_the_integrations_names_are_those_promised():
    surface.check("integrations")
