{# What the database holds. #}

{# Quoted. It need not be on the search path. #}
{% macro extension_schema() %}
  {% set rows = zipper.query("SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'zipper'") %}
  {% if not rows %}
    {% do zipper.refuse('this database lacks the extension. Have a superuser run CREATE EXTENSION zipper.') %}
  {% endif %}
  {{ return(rows[0][0]) }}
{% endmacro %}


{# By name and in order, each with its type, its COLLATE clause and whether it has a default. Empty for a missing relation. #}
{% macro columns_of(relation) %}
  {% set statement %}
    SELECT attname, format_type(atttypid, atttypmod),
           CASE WHEN attcollation <> typcollation THEN ' COLLATE ' || attcollation::regcollation ELSE '' END,
           atthasdef OR attidentity <> ''
    FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
    WHERE attrelid = {{ zipper.regclass(relation) }} AND attnum > 0 AND NOT attisdropped ORDER BY attnum
  {% endset %}
  {% set columns = {} %}
  {% for name, type, collation, has_default in zipper.query(statement) %}
    {% do columns.update({name: {'type': type, 'collation': collation, 'has_default': has_default}}) %}
  {% endfor %}
  {{ return(columns) }}
{% endmacro %}


{# A tracked table's settings, each as a list of texts, and nothing for any other relation. They are read from the
   arguments of its trigger. zipper_tables would wait for a lock on every tracked table, so two threads could deadlock. #}
{% macro settings_of(relation) %}
  {% set statement %}
    SELECT convert_from(decode(argument[1], 'hex'), getdatabaseencoding())
    FROM pg_trigger, regexp_matches(encode(tgargs, 'hex'), '((?:[^0].|0[^0])+)00', 'g') WITH ORDINALITY a (argument, place)
    WHERE tgrelid = {{ zipper.regclass(relation) }} AND tgfoid = 'zipper_internal.begin_statement'::regproc
    ORDER BY place
  {% endset %}
  {% set settings = {} %}
  {% for row in zipper.query(statement) %}
    {% set name, equals, value = row[0].partition('=') %}
    {% do settings.setdefault(name, []).append(value) %}
  {% endfor %}
  {{ return(settings) }}
{% endmacro %}


{% macro describe(relation) %}
  {% set columns, settings = zipper.columns_of(relation), zipper.settings_of(relation) %}
  {{ return({'exists': columns | length > 0, 'columns': columns, 'is_tracked': settings | length > 0, 'settings': settings}) }}
{% endmacro %}


{# The views that read one of these columns, as (schema, name). #}
{% macro views_reading(relation, columns) %}
  {% set statement %}
    SELECT DISTINCT nspname, relname
    FROM pg_depend d JOIN pg_attribute ON (attrelid, attnum) = (refobjid, refobjsubid)
      JOIN pg_rewrite r ON (r.tableoid, r.oid) = (classid, objid)
      JOIN pg_class v ON v.oid = ev_class JOIN pg_namespace n ON n.oid = relnamespace
    WHERE refclassid = 'pg_class'::regclass AND attrelid = {{ zipper.regclass(relation) }}
      AND attname = ANY ({{ zipper.literal(columns) }}) AND relkind = 'v'
  {% endset %}
  {{ return(zipper.query(statement)) }}
{% endmacro %}


{# Whether the view is one that zipper_create_views made, and not a model of the same name. #}
{% macro is_zipper_view(view) %}
  {% set statement %}
    SELECT EXISTS (
      SELECT FROM pg_rewrite r JOIN pg_depend ON (classid, objid) = (r.tableoid, r.oid)
        JOIN pg_proc p ON (p.tableoid, p.oid) = (refclassid, refobjid)
      WHERE ev_class = {{ zipper.regclass(view) }} AND pronamespace = 'zipper_internal'::regnamespace)
  {% endset %}
  {{ return(zipper.query(statement)[0][0]) }}
{% endmacro %}
