from tvm_matrix.environments.containers.channel import device_groups


def test_a_container_joins_the_group_only_of_nodes_that_are_closed_to_others(tmp_path):
    (tmp_path / "nvidia-caps").mkdir(0o750)
    for name, mode in (("nvidiactl", 0o666), ("sda", 0o660)):
        (tmp_path / name).touch()
        (tmp_path / name).chmod(mode)
    assert device_groups(tmp_path) == []
    (tmp_path / "nvidia0").touch(0o660)
    assert device_groups(tmp_path) == [str((tmp_path / "nvidia0").stat().st_gid)]
