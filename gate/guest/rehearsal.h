#pragma once

namespace importgate::guest {

// Takes a file in and reports on the workspace, as a run does, and leaves nothing of it. Under
// gVisor the first use of each page or system call is slow, and no caller is waiting yet.
void rehearse_run();

}  // namespace importgate::guest
