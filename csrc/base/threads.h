/* What the pool needs from the operating system, on Windows and on POSIX. */
#ifndef BC_THREADS_H
#define BC_THREADS_H

#include "base/base.h"

#ifdef _WIN32

#define WIN32_LEAN_AND_MEAN
#include <process.h>
#include <windows.h>

typedef HANDLE bc_thread;
typedef SRWLOCK bc_mutex;
typedef CONDITION_VARIABLE bc_condition;

#define BC_MUTEX_INIT SRWLOCK_INIT
#define BC_CONDITION_INIT CONDITION_VARIABLE_INIT
#define BC_THREAD_RESULT unsigned __stdcall

static inline bool bc_start_thread(bc_thread *thread, unsigned(__stdcall *run)(void *),
                                   void *argument) {
    *thread = (HANDLE)_beginthreadex(NULL, 0, run, argument, 0, NULL);
    return *thread != NULL;
}

static inline void bc_join(bc_thread thread) {
    WaitForSingleObject(thread, INFINITE);
    CloseHandle(thread);
}

static inline void bc_yield(void) { SwitchToThread(); }
static inline void bc_lock(bc_mutex *mutex) { AcquireSRWLockExclusive(mutex); }
static inline void bc_unlock(bc_mutex *mutex) { ReleaseSRWLockExclusive(mutex); }
static inline void bc_wake_all(bc_condition *condition) { WakeAllConditionVariable(condition); }
static inline void bc_wait(bc_condition *condition, bc_mutex *mutex) {
    SleepConditionVariableSRW(condition, mutex, INFINITE, 0);
}

static inline void bc_at_fork(void (*before)(void), void (*in_child)(void)) {
    (void)before;
    (void)in_child;
}

#else

#include <pthread.h>
#include <sched.h>
#include <signal.h>

typedef pthread_t bc_thread;
typedef pthread_mutex_t bc_mutex;
typedef pthread_cond_t bc_condition;

#define BC_MUTEX_INIT PTHREAD_MUTEX_INITIALIZER
#define BC_CONDITION_INIT PTHREAD_COND_INITIALIZER
#define BC_THREAD_RESULT void *

static inline bool bc_start_thread(bc_thread *thread, void *(*run)(void *), void *argument) {
    sigset_t all, before; /* signals belong to the program's own threads */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(thread, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

static inline void bc_join(bc_thread thread) { pthread_join(thread, NULL); }

static inline void bc_yield(void) { sched_yield(); }
static inline void bc_lock(bc_mutex *mutex) { pthread_mutex_lock(mutex); }
static inline void bc_unlock(bc_mutex *mutex) { pthread_mutex_unlock(mutex); }
static inline void bc_wake_all(bc_condition *condition) { pthread_cond_broadcast(condition); }
static inline void bc_wait(bc_condition *condition, bc_mutex *mutex) {
    pthread_cond_wait(condition, mutex);
}

static inline void bc_at_fork(void (*before)(void), void (*in_child)(void)) {
    pthread_atfork(before, NULL, in_child);
}

#endif

#endif
