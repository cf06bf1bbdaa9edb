/*
 * Where two sides' sampled stacks part. Both go into one call tree, in which a sample weighs its
 * share of its run's time, so that what both sides do alike, such as imports, cancels out. The walk
 * follows the slower side's added time until it reaches a call that the other never makes.
 */
#include "base/buffer.h"
#include "base/text.h"
#include "insight/comparison/steps.h"

#define MOST_FORKS 2
#define LEAST_SAMPLES 10 /* A side; with fewer, that it never makes some call is chance. */
#define SHOWN_FRAMES 4
#define LEAST_GAIN_SHARE 0.25 /* Of the largest, for another thread's fork to be shown. */

struct node {
	const char *frame;
	struct node *parent, *first_child, *sibling;
	double weight_s[SIDE_COUNT];
	int64_t samples[SIDE_COUNT];
	bool told;
};

struct tree {
	struct node root;
	struct map nodes; /* From a parent and a frame to a node, which it owns. */
	struct map frames;
	int slow, fast; /* Sides. */
};

/* "read (/env/zarr/core.py:41)" is "read (core.py)": versions move lines, environments folders. */
static char *plain_frame(const char *line)
{
	const char *open = strrchr(line, '(');
	if (!open || !text_ends_with(line, ")"))
		return xstrdup(line);
	const char *slash = strrchr(open, '/'), *file = (slash ? slash : open) + 1;
	return xasprintf("%.*s(%.*s)", (int)(open - line), line, (int)strcspn(file, ":+)"), file);
}

static struct node *child_of(struct tree *tree, struct node *parent, const char *line)
{
	scoped_free char *frame = plain_frame(line);
	const void *key[] = { parent, map_intern(&tree->frames, frame) };
	struct map_entry *entry = map_put(&tree->nodes, key, sizeof key);
	if (!entry->value) {
		struct node *node = entry->value = xmalloc(sizeof *node);
		*node = (struct node){ key[1], parent, .sibling = parent->first_child };
		parent->first_child = node;
	}
	return entry->value;
}

/* Python's frames, where there are any, say more than the interpreter's own. */
static void add_stack(struct tree *tree, int side, const struct stack *stack, double weight_s)
{
	static const char heading[] = "Python:\n";
	const char *python = strstr(stack->backtrace, heading);
	scoped_strlist struct strlist lines = { 0 };
	struct node *node = &tree->root;
	strlist_split(&lines, python ? python + strlen(heading) : stack->backtrace, '\n');
	node->samples[side] += stack->samples;
	for (size_t i = lines.count; i-- > 0;) {
		if (!*lines.items[i] || text_starts_with(lines.items[i], "..."))
			continue;
		node = child_of(tree, node, lines.items[i]);
		node->weight_s[side] += weight_s;
		node->samples[side] += stack->samples;
	}
}

static bool is_sample(const struct stack *stack)
{
	return text_equal(stack->kind, "sample") && stack->backtrace && stack->samples > 0;
}

static int add_side(struct db *db, struct tree *tree, int side, const struct group *group,
		    struct error *err)
{
	array_each(sample, &group->samples) {
		scoped_result struct result result = { 0 };
		double samples = 0;
		if (!sample->counts)
			continue;
		if (db_load_result(db, sample->run_id, WITHOUT_LEDGER, &result, err) < 0)
			return -1;
		array_each(stack, &result.stacks)
			samples += is_sample(stack) ? (double)stack->samples : 0;
		array_each(stack, &result.stacks)
			if (is_sample(stack))
				add_stack(tree, side, stack,
					  (double)stack->samples / samples *
						  fmax(result.total_s, 0) / (double)group->counted);
	}
	return 0;
}

static double gain_s(const struct node *node, int side)
{
	return node->weight_s[side] - node->weight_s[!side];
}

/* The child in which `side` most outweighs the other, of those not yet told of; or NULL. */
static struct node *heaviest_child(const struct node *parent, int side)
{
	struct node *best = NULL;
	for (struct node *node = parent->first_child; node; node = node->sibling)
		if (gain_s(node, side) > 0 && !node->told &&
		    (!best || gain_s(node, side) > gain_s(best, side)))
			best = node;
	return best;
}

static char *branch_line(const struct tree *tree, const struct node *node, int side)
{
	struct buffer line = { 0 };
	buffer_printf(&line, "  %s, %.0f%% of samples: %s", side_name(side),
		      100 * (double)node->samples[side] / (double)tree->root.samples[side],
		      node->frame);
	for (int shown = 1; shown < SHOWN_FRAMES && (node = heaviest_child(node, side)); shown++)
		buffer_printf(&line, " → %s", node->frame);
	return buffer_take(&line);
}

/* Down to the first call that only the slower side makes, or else to where its gain ends. */
static const struct node *follow_gain(const struct tree *tree, const struct node *node)
{
	const struct node *next;
	while (node->samples[tree->fast] && (next = heaviest_child(node, tree->slow)) &&
	       gain_s(next, tree->slow) >= LEAST_GAIN_SHARE * gain_s(node, tree->slow))
		node = next;
	return node;
}

static void describe_fork(const struct tree *tree, const struct node *node, struct strlist *lines)
{
	const struct node *other = heaviest_child(node->parent, tree->fast);
	strlist_adopt(lines, node->parent->frame
				     ? xasprintf("The two runs' stacks differ inside %s:",
						 node->parent->frame)
				     : xstrdup("The two runs' stacks differ from the first call:"));
	if (other && tree->fast == SIDE_A)
		strlist_adopt(lines, branch_line(tree, other, SIDE_A));
	strlist_adopt(lines, branch_line(tree, node, tree->slow));
	if (other && tree->fast == SIDE_B)
		strlist_adopt(lines, branch_line(tree, other, SIDE_B));
}

/* Idle threads gain as much time as the one that they wait for, but have no fork. */
static void describe_tree(const struct tree *tree, struct strlist *lines)
{
	struct node *thread = heaviest_child(&tree->root, tree->slow);
	if (!thread)
		return;
	const struct node *longest = follow_gain(tree, thread);
	double least_s = LEAST_GAIN_SHARE * gain_s(thread, tree->slow);
	int forks = 0;
	while (forks < MOST_FORKS && thread && gain_s(thread, tree->slow) >= least_s) {
		const struct node *node = follow_gain(tree, thread);
		if (!node->samples[tree->fast]) {
			describe_fork(tree, node, lines);
			forks++;
		}
		thread->told = true;
		thread = heaviest_child(&tree->root, tree->slow);
	}
	if (!forks)
		strlist_adopt(lines,
			      xasprintf("The calls are the same, but %s spends longer in %s.",
					side_name(tree->slow), longest->frame));
}

int find_divergence(struct db *db, struct pair *pair, int slower_side, struct error *err)
{
	struct tree tree = { .slow = slower_side, .fast = !slower_side };
	int outcome = 0;
	for (int side = 0; outcome == 0 && side < SIDE_COUNT; side++)
		outcome = add_side(db, &tree, side, pair->groups[side], err);
	const int64_t *samples = tree.root.samples;
	if (samples[SIDE_A] >= LEAST_SAMPLES && samples[SIDE_B] >= LEAST_SAMPLES)
		describe_tree(&tree, &pair->stacks);
	else if (samples[SIDE_A] && samples[SIDE_B])
		strlist_add(
			&pair->stacks,
			"There are too few stack samples to tell. Use --repeat to collect more.");
	for (struct map_entry *entry = NULL; (entry = map_next(&tree.nodes, entry));)
		free(entry->value);
	map_free(&tree.nodes);
	map_free(&tree.frames);
	return outcome;
}
