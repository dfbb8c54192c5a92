"""Our columns, in the types that Spark has."""

from __future__ import annotations

import pyarrow as pa

from .layout import TraceFile

DAMAGE = "_damage"
PATH_COLUMNS = pa.schema({"date": pa.date32(), "service": pa.string(), "host": pa.string()})


def schema_of(schemas: list[pa.Schema], *, lists_damage: bool) -> pa.Schema:
    """Has the columns of all the `schemas`, and those that a path gives."""
    own = [pa.schema(field.with_type(spark_type(field.type)) for field in schema) for schema in schemas]
    is_derived = "trace_file" not in own[0].names
    # An event's field goes on under a number, as it does beside a partition's key.
    renamed = [schema if is_derived else pa.schema(field.with_name(column_name(field.name)) for field in schema) for schema in own]
    damage = pa.schema({DAMAGE: pa.string()} if lists_damage else {})
    return pa.unify_schemas([*renamed, PATH_COLUMNS, damage])


def column_name(name: str) -> str:
    return f"{name}_2" if name.lower() in PATH_COLUMNS.names else name


def spark_type(own: pa.DataType) -> pa.DataType:
    """Spark has no unsigned integers, and reads those of Parquet as decimals too."""
    if pa.types.is_dictionary(own):
        return own.value_type
    if pa.types.is_list(own):
        return pa.list_(spark_type(own.value_type))
    if pa.types.is_struct(own):
        return pa.struct({member.name: spark_type(member.type) for member in own})
    return pa.decimal128(20, 0) if own == pa.uint64() else own


def conform(batch: pa.RecordBatch, file: TraceFile, schema: pa.Schema) -> pa.RecordBatch:
    """Gives a batch just the columns of `schema`, with nulls in those that it lacks."""
    columns = {name: pa.repeat(pa.scalar(value, PATH_COLUMNS.field(name).type), len(batch)) for name, value in file.columns.items()}
    if "trace_file" in batch.schema.names:
        columns |= {column_name(name): batch[name] for name in batch.schema.names}
    else:
        columns |= {name: batch[name] for name in batch.schema.names}
        columns["date"] = batch["wall_time_ns"].cast(pa.timestamp("ns")).cast(pa.date32())
    arrays = [columns[field.name].cast(field.type) if field.name in columns else pa.nulls(len(batch), field.type) for field in schema]
    return pa.record_batch(arrays, schema=schema)
