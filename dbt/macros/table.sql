{# Making the table, and keeping its definition in step with the model. Nothing here drops a tracked table. #}

{# Clears the model's name of what another materialization has built there. dbt's own ones rename the old table, commit,
   and only then fail to drop it, so a history may be waiting under the backup's name. #}
{% macro reclaim(relation) %}
  {% set existing = load_cached_relation(relation) %}
  {% set backup = make_backup_relation(relation, 'table') %}
  {% set is_displaced = zipper.settings_of(backup) | length > 0 %}
  {% if is_displaced and (zipper.settings_of(relation) or 'dbt_scd_id' in zipper.columns_of(relation)) %}
    {% do zipper.refuse('both ' ~ relation ~ ' and ' ~ backup ~ ' hold a history. Rename or drop one of them.') %}
  {% endif %}
  {% if existing is not none and (is_displaced or not existing.is_table) %}{% do adapter.drop_relation(existing) %}{% endif %}
  {% if is_displaced %}
    {% do adapter.rename_relation(backup, relation) %}
    {% do log(relation ~ ' has its history back from ' ~ backup.identifier, info=true) %}
  {% endif %}
{% endmacro %}


{% macro prepare(relation, table, source, plan, extension) %}
  {% set definitions = [] %}
  {% for name in plan.stored if name not in table.columns %}
    {% do definitions.append(zipper.identifier(name) ~ ' ' ~ source.columns[name].type ~ source.columns[name].collation) %}
  {% endfor %}
  {% if not table.exists %}
    {% do zipper.run('CREATE TABLE ' ~ relation ~ ' (' ~ definitions | join(', ') ~ ')') %}
  {% elif plan.is_dry_run %}
    {% do plan.merge.setdefault('extra_columns', 'add') %}
    {{ return(none) }}
  {% elif definitions and plan.merge.get('extra_columns', 'add') | lower == 'add' %}
    {# Not left to the merge, as the settings may already name a new column. #}
    {% do zipper.run('ALTER TABLE ' ~ relation ~ ' ADD ' ~ definitions | join(', ADD ')) %}
  {% endif %}
  {% for name, expression in source.computed_keys.items() if table.exists and not table.is_tracked %}
    {% do zipper.run('UPDATE ' ~ relation ~ ' SET ' ~ name ~ ' = ' ~ expression) %}
  {% endfor %}
  {% do zipper.warn_of_types(relation, table, source) %}

  {% if plan.is_snapshot %}{% do zipper.unify_open_ends(relation, plan.track) %}{% endif %}
  {# Not on every run, as zipper_track reads the whole table and may keep its readers waiting until the commit. #}
  {% if not table.is_tracked or zipper.changes_settings(plan.track, table.settings) %}
    {% do zipper.run('SELECT ' ~ zipper.function_call(extension, 'zipper_track', [relation], plan.track)) %}
  {% endif %}
  {% if plan.obsolete %}{% do zipper.drop_columns(relation, plan.obsolete) %}{% endif %}
{% endmacro %}


{# Whether zipper_track would change anything. When in doubt it would, which only costs time. It never changes the grain. #}
{% macro changes_settings(arguments, settings) %}
  {% for name, value in arguments.items() if name != 'grain' %}
    {% set stored = settings.get(name.replace('_column', ''), []) %}
    {% set text = stored | join %}
    {% if name in ['key', 'ignore', 'overwrite', 'sequence'] %}
      {% set is_same = zipper.identifiers(stored) == value %}
    {% elif name in ['audit', 'journal', 'protect'] %}
      {% set is_same = (text == 'true') == zipper.is_on(arguments, name) %}
    {% elif name in ['max_deleted', 'horizon', 'retain'] and stored %}
      {% set type = 'float8' if name == 'max_deleted' else 'interval' %}
      {% set is_same = zipper.query('SELECT ' ~ zipper.literal(text) ~ '::' ~ type ~ ' = ' ~ zipper.literal(value))[0][0] %}
    {% else %}
      {% set is_same = text == value | string or (name == 'open_end' and text.startswith(value ~ ' 00:00:00')) %}
    {% endif %}
    {% if not is_same %}{{ return(true) }}{% endif %}
  {% endfor %}
  {{ return(false) }}
{% endmacro %}


{# A cast may round without an error. One from text is what a staging table is meant to get. #}
{% macro warn_of_types(relation, table, source) %}
  {% for name, column in source.columns.items()
     if name in table.columns and column.type != table.columns[name].type
        and column.type != 'text' and table.columns[name].type != 'text' %}
    {% do exceptions.warn(relation ~ ': column "' ~ name ~ '" is ' ~ table.columns[name].type ~ ', and the query gives '
                          ~ column.type ~ '. Cast it in the query, or change its type with ALTER TABLE.') %}
  {% endfor %}
{% endmacro %}


{# The project's own views go, as they do when dbt replaces a table, and dbt builds them again. Any other is an error. #}
{% macro drop_columns(relation, columns) %}
  {% for schema_name, name in zipper.views_reading(relation, columns) %}
    {% for node in graph.nodes.values() if (node.resource_type, node.schema, node.alias) == ('model', schema_name, name) %}
      {% do adapter.drop_relation(api.Relation.create(relation.database, schema_name, name, 'view')) %}
    {% endfor %}
  {% endfor %}
  {% for name in columns %}
    {% do zipper.run('ALTER TABLE ' ~ relation ~ ' DROP ' ~ zipper.identifier(name)) %}
  {% endfor %}
{% endmacro %}


{# dbt gives an index another name each time. So each is made on an empty copy of the table, to learn its definition. #}
{% macro add_missing_indexes(relation) %}
  {% for index in config.get('indexes') or [] %}
    {% set copy = make_temp_relation(relation) %}
    {% do zipper.run('CREATE TEMPORARY TABLE ' ~ copy ~ ' (LIKE ' ~ relation ~ '); ' ~ get_create_index_sql(copy, index)) %}
    {% set statement %}
      SELECT FROM pg_index WHERE indrelid IN ({{ zipper.regclass(relation) }}, {{ zipper.regclass(copy) }})
      GROUP BY indisunique, substring(pg_get_indexdef(indexrelid) FROM ' USING .*') HAVING count(DISTINCT indrelid) = 2
    {% endset %}
    {% if not zipper.query(statement) %}{% do zipper.run(get_create_index_sql(relation, index)) %}{% endif %}
    {% do zipper.run('DROP TABLE ' ~ copy) %}
  {% endfor %}
{% endmacro %}


{% macro refresh_views(relation, extension) %}
  {% set view = relation.incorporate(path={'identifier': relation.identifier ~ '_asof'}) %}
  {% set is_wanted = zipper.is_on(zipper.given(['views']), 'views') or zipper.is_zipper_view(view) %}
  {% if is_wanted and zipper.columns_of(view) | list != zipper.columns_of(relation) | list %}
    {% do zipper.run('SELECT ' ~ zipper.function_call(extension, 'zipper_create_views', [relation])) %}
  {% endif %}
{% endmacro %}
