add_suite(emulator_test SOURCES emulator_test.cpp GPU hip_emulator)
