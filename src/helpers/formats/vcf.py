"""Genotypes in VCF or BCF, read by htslib through cyvcf2."""

from pathlib import Path

import numpy as np
import pandas as pd

from helpers.errors import InputError
from helpers.formats.files import MAX_FEATURES, MAX_PATIENTS, check_file, check_limit, check_memory
from helpers.formats.matrices import Matrix


def read_vcf(path: Path | str) -> Matrix:
    """Samples × alternative alleles (`chr1:100:A>G`): the copies carried, NaN if not fully called.

    Records that failed a filter are left out. A haploid call counts 0 or 1.
    """
    try:
        import cyvcf2
    except ImportError as error:
        raise InputError(
            f"{path} is read with cyvcf2, which does not run on Windows. Use WSL, or give the "
            "genotypes as a matrix of dosages."
        ) from error

    path = Path(path)
    check_file(path)
    names, numbers = [], bytearray()
    try:
        # An absolute path, since htslib would fetch one that looks like an address.
        records = cyvcf2.VCF(str(path.resolve()))
        samples = [name.strip() for name in records.samples]
        check_limit(path, len(samples), MAX_PATIENTS, "samples")
        for record in records:
            if record.FILTER is not None or "GT" not in record.FORMAT:
                continue
            # One column for each chromosome copy: -1 is a missing call, -2 a copy that is absent.
            alleles = record.genotype.array()[:, :-1]
            uncalled = (alleles == -1).any(axis=1)
            for code, allele in enumerate(record.ALT, 1):
                if allele not in ("*", "<*>", "<NON_REF>"):
                    names.append(f"{record.CHROM}:{record.POS}:{record.REF}>{allele}")
                    numbers += np.where(uncalled, np.nan, (alleles == code).sum(axis=1)).data
            check_limit(path, len(names), MAX_FEATURES, "variants")
            check_memory(path, len(numbers))
    except InputError:
        raise
    except Exception as error:  # cyvcf2 raises the bare class
        raise InputError(
            f"{path} is not a valid VCF file after {len(names):,} variants ({error}). Look there "
            "for a blank line, stray spaces or a cut."
        ) from error
    if not names:
        raise InputError(f"{path} holds no genotypes (GT) that passed its filters.")
    dosages = np.frombuffer(numbers).reshape(len(names), len(samples)).T
    return Matrix(pd.DataFrame(dosages, index=samples, columns=names, copy=False))
