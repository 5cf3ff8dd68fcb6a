#include "machine/provenance.h"

#include "build_identity.h"

struct provenance provenance_of_build(void)
{
    return (struct provenance){
        .version = BUILD_VERSION, .commit = BUILD_COMMIT, .compiler = BUILD_COMPILER, .started = time(NULL)};
}
