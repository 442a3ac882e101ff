add_device_tests(batch)
