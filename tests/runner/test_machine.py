from tvm_matrix.runner.timing import generation

CORE = "processor\t: {}\ncpu family\t: {}\nmodel\t\t: 1\nmodel name\t: AMD EPYC\ncpu MHz\t\t: {}\n\n"


def test_processors_of_one_name_differ_by_generation_and_not_by_clock_or_cores():
    two_cores = CORE.format(0, 25, 2600.1) + CORE.format(1, 25, 3100.9)
    assert generation(two_cores) == generation(CORE.format(0, 25, 1500))
    assert generation(two_cores) != generation(CORE.format(0, 26, 2600.1))
