/* Preloaded under LeakSanitizer. Open MPI unloads its components before the leaks are counted, and then what
   they hold would look lost, and could not be told from the program's own leaks. */
#include <dlfcn.h>

int dlclose(void *handle)
{
    (void)handle;
    return 0;
}
