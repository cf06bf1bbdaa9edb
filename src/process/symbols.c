#include "process/symbols.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <inttypes.h>

#include "base/text.h"

#define NO_NAME "??"
#define MAX_NESTING 64

struct scopes { /* Outermost first. */
	Dwarf_Die items[MAX_NESTING];
	int count;
};

struct source {
	const char *file; /* NULL if unknown. */
	int line;
};

struct site {
	Dwfl_Module *module;
	const char *module_name;
	const char *symbol; /* NULL if there is none. */
	uint64_t offset;    /* In the module, as addr2line takes it. */
	bool has_offset;
	struct map *texts;
	struct frame_list *frames;
};

/* Borrows the demangler of libstdc++, which is there wherever C++ programs are. */
static char *demangle(const char *name)
{
	static char *(*demangler)(const char *, char *, size_t *, int *);
	if (!text_starts_with(name, "_Z"))
		return NULL;
	void *library = demangler ? NULL : dlopen("libstdc++.so.6", RTLD_LAZY);
	if (library)
		demangler = (__typeof__(demangler))dlsym(library, "__cxa_demangle");
	int status;
	return demangler ? demangler(name, NULL, NULL, &status) : NULL;
}

static void add_frame(const struct site *site, const char *function, struct source source)
{
	/* A symbol may carry its version, as memcpy@@GLIBC_2.14. */
	scoped_free char *bare = function ? xstrndup(function, strcspn(function, "@")) : NULL;
	scoped_free char *readable = bare ? demangle(bare) : NULL;
	function = map_intern(site->texts, readable ? readable : bare);
	const char *name = function ? function : NO_NAME;
	scoped_free char *text =
		source.file && source.line > 0
			? xasprintf("%s (%s:%d)", name, basename(source.file), source.line)
		: site->has_offset
			? xasprintf("%s (%s+0x%" PRIx64 ")", name, site->module_name, site->offset)
			: xasprintf("%s (%s)", name, site->module_name);
	*array_push(site->frames) =
		(struct frame){ map_intern(site->texts, text), function, site->module_name, false };
}

static Dwarf_Die *find_unit(Dwfl_Module *module, uint64_t address, Dwarf_Addr *bias)
{
	Dwarf_Die *unit = dwfl_module_addrdie(module, address, bias);
	if (unit && dwarf_haspc(unit, address - *bias) > 0)
		return unit;
	/* That needs .debug_aranges, which clang does not write. */
	for (unit = NULL; (unit = dwfl_module_nextcu(module, unit, bias));)
		if (dwarf_haspc(unit, address - *bias) > 0)
			return unit;
	return NULL;
}

static const char *text_attribute(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static const char *function_name(Dwarf_Die *function)
{
	const char *mangled = text_attribute(function, DW_AT_linkage_name);
	return mangled && text_starts_with(mangled, "_Z") ? mangled
							  : text_attribute(function, DW_AT_name);
}

static struct source call_source(Dwarf_Die *unit, Dwarf_Die *inlined)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line;
	Dwarf_Files *files;
	if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) != 0 ||
	    dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) != 0 ||
	    dwarf_getsrcfiles(unit, &files, NULL) != 0)
		return (struct source){ 0 };
	return (struct source){ dwarf_filesrc(files, file, NULL, NULL), (int)line };
}

/*
 * The function around an address, then each call inlined there. libdw's dwarf_getscopes gives up
 * where link-time optimisation has inlined across units, as in conda's Python.
 */
static void find_scopes(Dwarf_Die *parent, uint64_t address, int depth, struct scopes *scopes)
{
	Dwarf_Die child;
	int found = scopes->count;
	if (depth == MAX_NESTING || dwarf_child(parent, &child) != 0)
		return;
	do {
		int tag = dwarf_tag(&child);
		bool holds_address = dwarf_haspc(&child, address) > 0;
		if (holds_address && (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine))
			scopes->items[scopes->count++] = child;
		if (holds_address || tag == DW_TAG_namespace || tag == DW_TAG_module)
			find_scopes(&child, address, depth + 1, scopes);
		if (holds_address || scopes->count > found)
			return;
	} while (dwarf_siblingof(&child, &child) == 0);
}

static void add_source_frames(const struct site *site, Dwarf_Die *unit, uint64_t address)
{
	struct source source = { 0 };
	Dwarf_Line *line = dwarf_getsrc_die(unit, address);
	if (line && dwarf_lineno(line, &source.line) == 0)
		source.file = dwarf_linesrc(line, NULL, NULL);

	struct scopes scopes = { 0 };
	find_scopes(unit, address, 0, &scopes);
	for (int i = scopes.count - 1; i > 0; i--) {
		add_frame(site, function_name(&scopes.items[i]), source);
		source = call_source(unit, &scopes.items[i]);
	}
	const char *function = scopes.count ? function_name(scopes.items) : NULL;
	add_frame(site, function ? function : site->symbol, source);
}

static const char *module_name(Dwfl_Module *module, Dwarf_Addr *start, struct map *texts)
{
	const char *path = dwfl_module_info(module, NULL, start, NULL, NULL, NULL, NULL, NULL);
	/* libdw puts the process id in this name, which would differ from run to run. */
	return map_intern(texts, text_starts_with(path, "[vdso") ? "[vdso]" : basename(path));
}

void symbols_name(Dwfl *dwfl, uint64_t address, bool with_lines, struct map *texts,
		  struct frame_list *frames)
{
	struct site site = { dwfl_addrmodule(dwfl, address), .texts = texts, .frames = frames };
	Dwarf_Addr start = 0, end = 0, bias;
	if (site.module)
		dwfl_module_info(site.module, NULL, NULL, &end, NULL, NULL, NULL, NULL);
	if (address >= end) {
		array_push(frames)->text = map_intern(texts, NO_NAME " (in no library)");
		return;
	}
	site.module_name = module_name(site.module, &start, texts);
	site.offset = address - (dwfl_module_getelf(site.module, &bias) ? bias : start);

	GElf_Off within;
	GElf_Sym symbol;
	site.symbol =
		dwfl_module_addrinfo(site.module, address, &within, &symbol, NULL, NULL, NULL);
	if (site.symbol &&
	    (!*site.symbol || (!symbol.st_size && GELF_ST_TYPE(symbol.st_info) != STT_FUNC)))
		site.symbol = NULL; /* Only the nearest label, which may be anything. */
	site.has_offset = with_lines || site.symbol;
	if (!with_lines && site.symbol)
		site.offset -= within;

	Dwarf_Die *unit = with_lines ? find_unit(site.module, address, &bias) : NULL;
	if (unit)
		add_source_frames(&site, unit, address - bias);
	else
		add_frame(&site, site.symbol, (struct source){ 0 });
}
