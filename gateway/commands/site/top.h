#pragma once

namespace ferry {

// `ferry top`. Where standard output is no terminal, it prints one screen.
int runTop();

}  // namespace ferry
