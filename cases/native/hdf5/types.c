#include "cases/native/hdf5/types.h"

#include <string.h>
#include <sys/param.h>

#define FLOAT32_EXPONENT_BITS 8
#define FLOAT32_MANTISSA_BITS 23

static bool is_self_contained(hid_t type)
{
	H5T_class_t class = H5Tget_class(type);
	if (class == H5T_ARRAY) {
		scoped_hid hid_t item = H5Tget_super(type);
		return is_self_contained(item);
	}
	for (int i = 0; class == H5T_COMPOUND && i < H5Tget_nmembers(type); i++) {
		scoped_hid hid_t member = H5Tget_member_type(type, (unsigned)i);
		if (!is_self_contained(member))
			return false;
	}
	return class != H5T_NO_CLASS && class != H5T_VLEN && class != H5T_REFERENCE &&
	       H5Tis_variable_str(type) <= 0;
}

/* h5py spells a boolean and a complex number as two members with fixed names. */
static bool has_members(hid_t type, const char *first, const char *second)
{
	return H5Tget_nmembers(type) == 2 && H5Tget_member_index(type, first) == 0 &&
	       H5Tget_member_index(type, second) == 1;
}

/* Of half, single or double precision, in either byte order. */
static bool is_ieee(hid_t type)
{
	size_t bits = 8 * H5Tget_size(type), wanted = bits == 16 ? 5 : bits == 32 ? 8 : 11;
	size_t sign_at, exponent_at, exponent_bits, mantissa_at, mantissa_bits;
	return H5Tget_class(type) == H5T_FLOAT && (bits == 16 || bits == 32 || bits == 64) &&
	       H5Tget_order(type) != H5T_ORDER_VAX &&
	       H5Tget_fields(type, &sign_at, &exponent_at, &exponent_bits, &mantissa_at,
			     &mantissa_bits) >= 0 &&
	       sign_at == bits - 1 && exponent_bits == wanted && exponent_at == sign_at - wanted &&
	       mantissa_bits == exponent_at && H5Tget_ebias(type) == (1U << (wanted - 1)) - 1;
}

static bool is_complex(hid_t type)
{
#if H5_VERSION_GE(2, 0, 0)
	if (H5Tget_class(type) == H5T_COMPLEX) {
		scoped_hid hid_t part = H5Tget_super(type);
		return is_ieee(part);
	}
#endif
	if (H5Tget_class(type) != H5T_COMPOUND || !has_members(type, "r", "i"))
		return false;
	scoped_hid hid_t real = H5Tget_member_type(type, 0);
	scoped_hid hid_t imaginary = H5Tget_member_type(type, 1);
	return is_ieee(real) && H5Tequal(real, imaginary) > 0 &&
	       H5Tget_member_offset(type, 1) == H5Tget_size(real) &&
	       H5Tget_size(type) == 2 * H5Tget_size(real);
}

bool hdf5_describe_type(hid_t type, struct dtype *dtype)
{
	H5T_class_t class = H5Tget_class(type);
	size_t bytes = H5Tget_size(type);
	bool is_word = bytes <= 8 && powerof2(bytes);
	*dtype = (struct dtype){ class == H5T_STRING ? 'S' : 'V', bytes };
	if (class == H5T_ENUM && bytes == 1 && has_members(type, "FALSE", "TRUE"))
		dtype->kind = 'b';
	else if ((class == H5T_INTEGER || class == H5T_ENUM) && is_word)
		dtype->kind = H5Tget_sign(type) == H5T_SGN_NONE ? 'u' : 'i';
	else if (class == H5T_BITFIELD && is_word)
		dtype->kind = 'u';
	else if (is_ieee(type))
		dtype->kind = 'f';
	else if ((bytes == 8 || bytes == 16) && is_complex(type))
		dtype->kind = 'c';
	dtype->big_endian =
		bytes > 1 && strchr("iufc", dtype->kind) && H5Tget_order(type) == H5T_ORDER_BE;
	return is_self_contained(type);
}

struct shape hdf5_describe_space(hid_t space)
{
	struct extent extent = { 0 };
	if (H5Sget_simple_extent_type(space) == H5S_NULL)
		return (struct shape){ 1 };
	return shape_of_extent(&extent, H5Sget_simple_extent_dims(space, extent.size, NULL));
}

hid_t hdf5_memory_type(hid_t dataset)
{
	hid_t type = H5Dget_type(dataset);
	H5T_class_t class = H5Tget_class(type);
	size_t bytes = H5Tget_size(type);
	if (class == H5T_FLOAT && bytes <= sizeof(double) && !is_ieee(type)) {
		size_t exponent_bits = 0, mantissa_bits = 0;
		H5Tget_fields(type, NULL, NULL, &exponent_bits, NULL, &mantissa_bits);
		hdf5_release(&type);
		bool is_narrow = bytes <= sizeof(float) && exponent_bits <= FLOAT32_EXPONENT_BITS &&
				 mantissa_bits <= FLOAT32_MANTISSA_BITS;
		return H5Tcopy(is_narrow ? H5T_IEEE_F32LE : H5T_IEEE_F64LE);
	}
	bool is_partial = class == H5T_INTEGER && H5Tget_precision(type) != 8 * bytes;
	bool is_spaced = class == H5T_STRING && H5Tget_strpad(type) == H5T_STR_SPACEPAD;
	if (!is_partial && !is_spaced)
		return type;
	hid_t plain = H5Tcopy(type); /* A dataset's own type is read-only. */
	hdf5_release(&type);
	if (is_partial)
		H5Tset_precision(plain, 8 * bytes);
	else
		H5Tset_strpad(plain, H5T_STR_NULLPAD);
	return plain;
}

bool hdf5_read_fill(hid_t creation, hid_t type, uint8_t *item)
{
	H5D_fill_time_t time;
	return H5Pget_fill_time(creation, &time) >= 0 && time != H5D_FILL_TIME_NEVER &&
	       H5Pget_fill_value(creation, type, item) >= 0;
}
