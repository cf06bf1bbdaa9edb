#include "record/planned_run.h"

void planned_run_free(struct planned_run *run)
{
	strlist_free(&run->command);
	strlist_free(&run->setup);
	strlist_free(&run->teardown);
	strlist_free(&run->env);
	strlist_free(&run->cold);
	free(run->measure);
	free(run->checksum);
	free(run->origin_ca_file);
	free(run->steering_path);
	*run = (struct planned_run){ 0 };
}
