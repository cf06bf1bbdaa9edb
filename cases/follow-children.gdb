# Read by the gdb that `netbench debug` starts for a run in which a child process crashed.
# It keeps every process of the case under gdb, so that gdb stops in the one that crashes.
set detach-on-fork off
set schedule-multiple on
set print inferior-events off
set pagination off
handle SIGTERM SIGPIPE nostop noprint pass

# gdb also stops whenever a child ends, and then has no current thread. Go on from there.
define hookpost-run
  while $_inferior != 1 && $_thread == 0
    inferior 1
    continue
  end
end
