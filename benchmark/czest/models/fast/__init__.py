"""Every speed trick. `--no-fast` turns them all off."""
