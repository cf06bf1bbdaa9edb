#include "process/binary.h"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"

struct symbol_table {
	Elf_Data *data; /* NULL if the file has none. */
	size_t names;	/* The index of the section that holds them. */
};

struct function {
	uint64_t start, bytes;
	size_t name;
};

struct binary {
	Elf *elf;
	struct symbol_table exported, all;
	ARRAY(struct function) functions; /* By address; filled at the first look-up. */
	bool functions_listed;
};

struct binary *binary_open(pid_t pid, const struct mapping *mapping)
{
	scoped_free char *path = xasprintf("/proc/%d/root%s", pid, mapping->path);
	scoped_fd int fd =
		*mapping->path == '/' ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
	elf_version(EV_CURRENT);
	/* Read, not mapped: a case may overwrite its own program, and we must not die of that. */
	Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ, NULL);
	size_t segments;
	GElf_Phdr first;
	if (!elf || elf_getphdrnum(elf, &segments) < 0 || !gelf_getphdr(elf, 0, &first)) {
		elf_end(elf);
		return NULL;
	}
	struct binary *binary = xcalloc(1, sizeof *binary);
	binary->elf = elf;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		if (!gelf_getshdr(section, &header) ||
		    (header.sh_type != SHT_DYNSYM && header.sh_type != SHT_SYMTAB))
			continue;
		*(header.sh_type == SHT_DYNSYM ? &binary->exported : &binary->all) =
			(struct symbol_table){ elf_getdata(section, NULL), header.sh_link };
		elf_strptr(elf, header.sh_link, 0); /* Loads the names while the file is open. */
	}
	elf_cntl(elf, ELF_C_FDDONE);
	return binary;
}

void binary_close(struct binary **binary)
{
	if (!*binary)
		return;
	elf_end((*binary)->elf);
	array_free(&(*binary)->functions);
	free(take(*binary));
}

/* What was added to the file's addresses in that process. */
static uint64_t load_bias(const struct binary *binary, const struct mapping *mapping)
{
	GElf_Phdr segment;
	for (int i = 0; gelf_getphdr(binary->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
		    mapping->file_offset < segment.p_offset + segment.p_filesz)
			return mapping->start - mapping->file_offset + segment.p_offset -
			       segment.p_vaddr;
	return 0;
}

uint64_t binary_export(const struct binary *binary, const struct mapping *mapping, const char *name)
{
	const struct symbol_table *table = binary->exported.data ? &binary->exported : &binary->all;
	GElf_Sym symbol;
	for (int i = 0; gelf_getsym(table->data, i, &symbol); i++)
		if (symbol.st_shndx != SHN_UNDEF &&
		    text_equal(elf_strptr(binary->elf, table->names, symbol.st_name), name))
			return symbol.st_value + load_bias(binary, mapping);
	return 0;
}

bool binary_is_stripped(const struct binary *binary)
{
	return !binary->all.data;
}

static const struct symbol_table *fullest_table(const struct binary *binary)
{
	return binary->all.data ? &binary->all : &binary->exported;
}

/* Of two at one address, the one with a size comes last, and so is the one that is found. */
static int by_address(const void *a, const void *b)
{
	const struct function *x = a, *y = b;
	if (x->start != y->start)
		return x->start < y->start ? -1 : 1;
	return (x->bytes > y->bytes) - (x->bytes < y->bytes);
}

static void list_functions(struct binary *binary)
{
	GElf_Sym symbol;
	for (int i = 0; gelf_getsym(fullest_table(binary)->data, i, &symbol); i++) {
		/* Assembly, such as zstd's, often gives its functions neither a type nor a size. */
		int type = GELF_ST_TYPE(symbol.st_info);
		if (symbol.st_shndx != SHN_UNDEF && symbol.st_value &&
		    (type == STT_FUNC || (type == STT_NOTYPE && binary->all.data)))
			*array_push(&binary->functions) =
				(struct function){ symbol.st_value, symbol.st_size,
						   symbol.st_name };
	}
	array_sort(&binary->functions, by_address);
	binary->functions_listed = true;
}

const char *binary_function(struct binary *binary, const struct mapping *mapping, uint64_t address)
{
	if (!binary->functions_listed)
		list_functions(binary);
	address -= load_bias(binary, mapping);
	size_t low = 0, high = binary->functions.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (binary->functions.items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return NULL;
	const struct function *function = &binary->functions.items[low - 1];
	bool reaches = function->bytes ? address - function->start < function->bytes
				       : !binary_is_stripped(binary);
	return reaches ? elf_strptr(binary->elf, fullest_table(binary)->names, function->name)
		       : NULL;
}
