// Preloaded into the command to fail its Nth change to the disk, counted from 1 by FAULT_AT.
// FAULT_ERRNO=0 kills the process there; any other value fails that change and all later ones.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static int fails(int needs_space) {
  static int changes;
  int code = atoi(getenv("FAULT_ERRNO"));
  if (code == ENOSPC && !needs_space) return 0;
  if (__atomic_add_fetch(&changes, 1, __ATOMIC_SEQ_CST) < atoi(getenv("FAULT_AT"))) return 0;
  if (code == 0) kill(getpid(), SIGKILL);
  errno = code;
  return 1;
}

// The programs that the command starts are left alone.
__attribute__((constructor)) static void stop_inheritance(void) { unsetenv("LD_PRELOAD"); }

static int is_file(int fd) {
  struct stat status;
  return fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
}

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

ssize_t write(int fd, const void *bytes, size_t count) {
  return is_file(fd) && fails(1) ? -1 : REAL(write)(fd, bytes, count);
}

// SQLite writes page by page; its first page stands for the transaction.
ssize_t pwrite64(int fd, const void *bytes, size_t count, off64_t at) {
  return at == 0 && fails(1) ? -1 : REAL(pwrite64)(fd, bytes, count, at);
}

int rename(const char *from, const char *to) { return fails(0) ? -1 : REAL(rename)(from, to); }
int unlink(const char *path) { return access(path, F_OK) == 0 && fails(0) ? -1 : REAL(unlink)(path); }
int rmdir(const char *path) { return fails(0) ? -1 : REAL(rmdir)(path); }

int mkdir(const char *path, mode_t mode) {
  return access(path, F_OK) != 0 && fails(1) ? -1 : REAL(mkdir)(path, mode);
}
