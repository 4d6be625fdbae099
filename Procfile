web: crew serve --host 0.0.0.0
runner: crew runner
